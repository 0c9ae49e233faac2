// The default allocator. It hands out each address once, apart from those that recycling.h takes
// back. So an address names one object in the log. Memory comes zeroed. `self` is NULL for a thread
// that is not being recorded.
#ifndef UFO_RUNTIME_FRESH_H
#define UFO_RUNTIME_FRESH_H

#include "runtime/heap/block.h"

enum allocation_flag {
    ALLOCATION_GROWS = 1,    // a large block gets room to grow in place
    ALLOCATION_RECYCLES = 2, // it may get an address that has been used
    ALLOCATION_ZEROED = 4,   // a large block always is
};

// `alignment` is a power of two. Returns NULL when the heap's address space is used up.
void *fresh_allocate(struct thread *self, site_id site, uintptr_t code, size_t size,
                     size_t alignment, unsigned flags);

// Frees the block at an address within the heap, and describes it in *block. False if it has been
// freed before. Aborts if no block ever started there. With `recycles`, the address may be reused.
bool fresh_free(struct thread *self, site_id site, uintptr_t code, uintptr_t start, bool recycles,
                struct block *block);

// The block, live or in quarantine, that holds an address within the heap. Slow.
bool fresh_find(uintptr_t address, struct block *block);

// The size that was asked for; 0 if the pointer is not a live block.
size_t fresh_size(const void *pointer);

// Only a large block can be resized, and only while it fills half of its pages.
bool fresh_resize_in_place(void *pointer, size_t size);

void fresh_after_fork(void);

#endif
