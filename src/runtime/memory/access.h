// Records the program's loads, stores and atomic operations in the shadow and the log. Callers are
// inside thread_enter().
#ifndef UFO_RUNTIME_ACCESS_H
#define UFO_RUNTIME_ACCESS_H

#include "runtime/memory/ownership.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/readers.h"

// A hook fires before its access. So what a store wrote, and whether a load met a racing store, is
// only known at the thread's next visit to the runtime. Until then the access is pending.
struct pending_access {
    uintptr_t address; // 0 if none
    uint64_t value;    // before the access
    struct event *event;
    uint32_t time, chunk; // of the event
    uint32_t mark;        // from unmapping_mark()
    uint8_t size, chances;
    uintptr_t code; // where its hook returned to
};

struct access_state {
    struct pending_access read, write;
};

THREAD_STATE(access_state)

static inline bool access_is_pending(const struct thread *self) {
    return access_state(self)->read.address | access_state(self)->write.address |
           atomic_load_explicit(&self->contested, RELAXED);
}

// Completes the thread's pending accesses. With `before_read`, its next step is a plain read.
void access_flush(struct thread *self, bool before_read);

// MEMORY_UNTRACKED is a block's header, or an address that can have no cell.
enum memory_state { MEMORY_LIVE, MEMORY_NULL, MEMORY_FREED, MEMORY_UNTRACKED };

enum {
    NULL_REACH = 1 << 16,     // Linux maps nothing below this, unless root asks for it
    LONGEST_COLD_RANGE = 256, // a longer one is bulk data, whichever code moves it
};

enum memory_state memory_state_at(uintptr_t address);

// Whether that is MEMORY_FREED, without making cells for the address. Any thread may ask.
static inline bool memory_is_freed(uintptr_t address) {
    if (heap.size && !heap_holds(address))
        return false;
    const union cell *cell = shadow_peek(address);
    uint16_t tag = cell ? cell_tag(cell) : CELL_UNTOUCHED;
    return tag == CELL_FREED || (tag == CELL_UNTOUCHED && page_is_dead(address));
}

// Records an access of any length, made by the instruction before `code`. If it comes to memory
// that is not live, it stops there, sets *stopped_at, and returns the state of that memory.
enum memory_state access_perform(struct thread *self, struct memory_access *access, uintptr_t code,
                                 uintptr_t *stopped_at);

// Records that the thread needs this memory, which is live, without reading or writing it.
void access_use(struct thread *self, site_id site, uintptr_t address);

// An atomic operation on live memory is carried out between these two calls, while its word's cell
// is locked. Its values and its place in the order are therefore exact.
struct cell_run access_lock_atomic(struct thread *self, const struct memory_access *access);
void access_finish_atomic(struct thread *self, struct memory_access *access,
                          const struct cell_run *run, uintptr_t code);

// The range starts a new generation: it no longer matters who touched it before.
void access_forget(struct thread *self, uintptr_t address, size_t size);

// Makes the words untouched, and drops their readers.
void range_clear(uintptr_t start, size_t size);

// The rest do for several words what a hook does for one. They take no lock and log nothing, so
// they need no thread_enter(). Each fails, or stops, at a word whose access needs an event.

uintptr_t range_record_long(struct thread *self, site_id site, uintptr_t at, uintptr_t end,
                            bool write);

ALWAYS_INLINE bool range_record_word(struct thread *self, union cell *cell, uintptr_t word,
                                     site_id site, bool write) {
    if (LIKELY(cell_epoch(cell, write) == record_epoch()))
        return true;
    uint16_t tag = cell_tag(cell);
    union cell *place = cell;
    if (!tag_allows(tag, self->tag, write) &&
        (write || tag != CELL_SHARED ||
         !(place = reader_record(reader_in_cache(self->tag, word), word))))
        return false;
    return cell_record_site(cell, tag, place, site, write);
}

// Goes from `at` for as long as the thread may access the words with no event. Returns where it
// stopped, which is `end` or beyond if it may access them all.
ALWAYS_INLINE uintptr_t range_record(struct thread *self, site_id site, uintptr_t at, uintptr_t end,
                                     bool write) {
    if (end - at >= READER_REACH || (at ^ (end - 1)) >= PAGE_BYTES)
        return range_record_long(self, site, at, end, write);
    union cell *cell = shadow_peek(at);
    while (cell && at < end && range_record_word(self, cell++, at, site, write))
        at = (at | (WORD_SIZE - 1)) + 1;
    return at;
}

#endif
