// A block's life as the shadow and the log see it, whichever allocator placed it.
#ifndef UFO_RUNTIME_BLOCK_H
#define UFO_RUNTIME_BLOCK_H

#include "runtime/memory/shadow.h"

enum {
    BLOCK_ALIGNMENT = 16,
    LARGEST_SMALL_BLOCK = 16 << 10, // a larger one has pages of its own
};

struct block {
    uintptr_t start;
    size_t size;
    site_id alloc_site, free_site; // free_site is 0 while the block is live
    uint32_t alloc_thread, free_thread;
};

// The word before a block is never the program's, and its cell describes the block.
static inline struct stamp block_header(size_t size, uint32_t thread, uint32_t context) {
    return (struct stamp){CELL_HEADER, (uint16_t)(size >> 32), (uint32_t)size, thread, context};
}

static inline struct block block_from_header(uintptr_t start, const struct cell *header) {
    return (struct block){start, (size_t)header->offset << 32 | header->write_time,
                          site_make(header->context, 0), .alloc_thread = header->access_time};
}

// A block of no bytes still has a word, so that its address is its own.
static inline size_t block_words(size_t size) {
    return size ? (size + WORD_SIZE - 1) / WORD_SIZE : 1;
}

// The block that holds an address, live or in quarantine. Slow.
bool block_find(uintptr_t address, struct block *block);

// Logs the free, with the stamps that other threads left in the block, unless the block was the
// thread's own affair and the code is hot. A small block's cells become CELL_FREED.
void block_end(struct thread *self, const struct block *block, site_id site, uintptr_t code);

#endif
