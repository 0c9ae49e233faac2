// Stamps or clears the words of a range. Stamping, like a hook, takes no lock and logs nothing, so
// it may be done outside thread_enter().
#ifndef UFO_RUNTIME_RANGE_H
#define UFO_RUNTIME_RANGE_H

#include "runtime/memory/readers.h"

// Makes the words untouched, and drops their readers.
void range_clear(uintptr_t start, size_t size);

uintptr_t range_stamp_long(struct thread *self, site_id site, uintptr_t at, uintptr_t end,
                           bool write);

ALWAYS_INLINE bool range_stamp_word(struct thread *self, struct cell *cell, uintptr_t word,
                                    site_id site, bool write) {
    if (LIKELY((write ? cell->write_time : cell->access_time) == (ufo_hot.time | STAMPED)))
        return true;
    uint16_t tag = cell_tag(cell);
    if (!tag_allows(tag, self->tag, write) &&
        (write || tag != CELL_SHARED || !(cell = sheet_stamp(sheet_cached(self, word), word))))
        return false;
    cell_stamp(cell, site_context(site), site_offset(site), write);
    return true;
}

// Goes from `at` for as long as the thread may access the words with no event. Returns where it
// stopped, which is `end` or beyond if it may access them all.
ALWAYS_INLINE uintptr_t range_stamp(struct thread *self, site_id site, uintptr_t at, uintptr_t end,
                                    bool write) {
    if (end - at >= SHEET_REACH || (at ^ (end - 1)) >= PAGE_BYTES)
        return range_stamp_long(self, site, at, end, write);
    struct cell *cell = shadow_peek(at);
    while (cell && at < end && range_stamp_word(self, cell++, at, site, write))
        at = (at | (WORD_SIZE - 1)) + 1;
    return at;
}

#endif
