// The stamps of words that several threads read. Each reader keeps its own in sheets, one for each
// few words, so that reading shared data writes no shared cache line.
#ifndef UFO_RUNTIME_READERS_H
#define UFO_RUNTIME_READERS_H

#include "runtime/memory/shadow.h"

enum { SHEET_WORDS = 16, SHEET_REACH = SHEET_WORDS * WORD_SIZE };

struct sheet {
    _Atomic uintptr_t key; // its first word's address, and the thread's tag above that; 0 if unused
    uint32_t next;
    uint16_t pool;
    _Atomic uint16_t present; // a bit for each word of which the thread is a reader
    // A read of all the sheet's words leaves one stamp, on those in `swept`.
    _Atomic uint16_t swept;
    uint16_t sweep_offset;
    uint32_t sweep_time, sweep_context;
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

static inline unsigned sheet_index(uintptr_t word) {
    return word / WORD_SIZE % SHEET_WORDS;
}

static inline unsigned sheet_present(const struct sheet *sheet) {
    return atomic_load_explicit(&sheet->present, memory_order_acquire);
}

// NULL unless there is a sheet, and its thread is a reader of the word.
static inline struct cell *sheet_stamp(struct sheet *sheet, uintptr_t word) {
    return sheet && sheet_present(sheet) >> sheet_index(word) & 1
               ? &sheet->stamps[sheet_index(word)]
               : NULL;
}

// Stamps every word of which the calling thread is a reader, and returns their bits.
static inline unsigned sheet_sweep(struct sheet *sheet, site_id site) {
    unsigned present = sheet_present(sheet);
    sheet->sweep_offset = site_offset(site);
    sheet->sweep_time = ufo_hot.time | STAMPED;
    sheet->sweep_context = site_context(site);
    atomic_store_explicit(&sheet->swept, present, RELAXED);
    return present;
}

static inline struct sheet *sheet_cached(struct thread *self, uintptr_t word) {
    struct sheet *sheet = *sheet_cache_entry(self, word);
    return sheet && atomic_load_explicit(&sheet->key, RELAXED) == sheet_key(self->tag, word) ? sheet
                                                                                             : NULL;
}

// The calling thread's stamp for a word; NULL if it is no reader, if its sheet is not at hand, or
// in a re-run.
ALWAYS_INLINE struct cell *reader_cached(const struct cell *cell, uintptr_t word) {
    return cell_tag(cell) == CELL_SHARED && ufo_hot.tag
               ? sheet_stamp(sheet_cached(ufo_hot.thread, word), word)
               : NULL;
}

// The thread's sheet for a word that is shared, whether at hand or not; NULL if it has none.
struct sheet *sheet_find(struct thread *self, uintptr_t word);

// Drops all readers of a range whose cells are being cleared.
void readers_forget(uintptr_t start, size_t size);

// The rest need the words' cells locked.

// Gets the stamp that a reader left on each of `count` words.
typedef void reader_visitor(struct thread *self, uintptr_t word, size_t count, struct stamp stamp,
                            bool overwriting);

// Makes the thread a reader of a run, beside its owner or its other readers. When many threads have
// read a word, the first of them is turned out. `visit` gets the stamps that find no room.
void readers_join(struct thread *self, const struct run *run, reader_visitor *visit);

// Turns out all of a run's readers.
void readers_remove(struct thread *self, const struct run *run, reader_visitor *visit,
                    bool overwriting);

#endif
