// The stamps of words that several threads read. Each reader keeps its own in sheets, one for each
// few words, so that reading shared data writes no shared cache line.
#ifndef UFO_RUNTIME_READERS_H
#define UFO_RUNTIME_READERS_H

#include "runtime/memory/shadow.h"

enum { SHEET_WORDS = 16, SHEET_REACH = SHEET_WORDS * WORD_SIZE };

// A stamp is untouched unless the thread is one of the word's readers.
struct sheet {
    _Atomic uintptr_t key; // its first word's address, and the thread's tag above that; 0 if unused
    uint32_t next;
    uint16_t pool;
    uint16_t present; // a bit for each stamp in use
    struct cell stamps[SHEET_WORDS];
};

bool readers_start(void);
void readers_after_fork(void);

static inline uintptr_t sheet_key(uint16_t tag, uintptr_t word) {
    return (uintptr_t)tag << ADDRESS_BITS | (word & -(uintptr_t)SHEET_REACH);
}

static inline struct sheet **sheet_cache_entry(struct thread *self, uintptr_t word) {
    return &self->sheets[word / SHEET_REACH % SHEET_CACHE_SIZE];
}

static inline struct cell *sheet_stamp(struct sheet *sheet, uintptr_t word) {
    struct cell *stamp = &sheet->stamps[word / WORD_SIZE % SHEET_WORDS];
    return cell_tag(stamp) != CELL_UNTOUCHED ? stamp : NULL;
}

static inline struct sheet *sheet_cached(struct thread *self, uintptr_t word) {
    struct sheet *sheet = *sheet_cache_entry(self, word);
    return sheet && atomic_load_explicit(&sheet->key, RELAXED) == sheet_key(self->tag, word) ? sheet
                                                                                             : NULL;
}

static inline struct cell *reader_stamp(struct thread *self, uintptr_t word) {
    struct sheet *sheet = sheet_cached(self, word);
    return sheet ? sheet_stamp(sheet, word) : NULL;
}

// The calling thread's stamp for a word; NULL if it is no reader, if its sheet is not at hand, or
// in a re-run.
static inline struct cell *reader_cached(const struct cell *cell, uintptr_t word) {
    return cell_tag(cell) == CELL_SHARED && ufo_hot.tag ? reader_stamp(ufo_hot.thread, word) : NULL;
}

// For a word that is shared: the same, but it searches.
struct cell *reader_find(struct thread *self, uintptr_t word);

// The rest need the word's cell locked.

typedef void reader_visitor(struct thread *self, uintptr_t word, struct stamp stamp,
                            bool overwriting);

// Makes a stamp's thread a reader, if there is room. When many threads have read the word, the
// first of them is turned out, and `visit` gets its stamps.
void readers_add(struct thread *self, uintptr_t word, struct stamp stamp, reader_visitor *visit);

// Turns out all of a word's readers.
void readers_remove(struct thread *self, uintptr_t word, reader_visitor *visit, bool overwriting);

#endif
