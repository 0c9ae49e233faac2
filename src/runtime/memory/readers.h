// The stamps of a word that several threads read. Each reader has a record in memory of its own,
// so that reading shared data writes no shared cache line.
#ifndef UFO_RUNTIME_READERS_H
#define UFO_RUNTIME_READERS_H

#include "runtime/memory/shadow.h"

struct reader {
    _Atomic uintptr_t word; // 0 once a writer has displaced it
    struct cell stamp;
    uint32_t next;
    uint16_t pool;
};

bool readers_start(void);

static inline struct reader **reader_cache_entry(struct thread *self, uintptr_t word) {
    return &self->readers[word / WORD_SIZE % READER_CACHE_SIZE];
}

static inline bool reader_is_own(const struct thread *self, const struct reader *reader,
                                 uintptr_t word) {
    return atomic_load_explicit(&reader->word, memory_order_acquire) == word &&
           tag_allows(cell_tag(&reader->stamp), self->tag, false);
}

static inline struct reader *reader_cached(struct thread *self, uintptr_t word) {
    struct reader *reader = *reader_cache_entry(self, word);
    return reader && reader_is_own(self, reader, word) ? reader : NULL;
}

// The calling thread's record in a list; NULL if it has none. Needs no lock.
struct reader *reader_find(struct thread *self, uintptr_t word, uint32_t list);

// The rest need the word's cell locked.

bool readers_are_many(uintptr_t word, uint32_t list);

// Returns the list with the calling thread on it; 0 if there is no room.
uint32_t readers_add(struct thread *self, uintptr_t word, uint32_t list);

// Takes the first reader off *list. False if there is none.
bool readers_pop(struct thread *self, uintptr_t word, uint32_t *list, struct stamp *stamp);

#endif
