// The fast path of a light run, which keeps no access records. An access needs the runtime only if
// steering cares about its site or is watching the thread, or if the memory may have been freed.
#ifndef UFO_RUNTIME_LIGHT_H
#define UFO_RUNTIME_LIGHT_H

#include "runtime/memory/access.h"

// A dead region has cells that read as freed. In a live one, a dead page's are untouched.
ALWAYS_INLINE bool light_is_surely_live(const union cell *cell, uintptr_t address) {
    uint16_t tag = cell ? cell_tag(cell) : CELL_UNTOUCHED;
    if (LIKELY(tag > CELL_FREED))
        return true;
    if (tag != CELL_UNTOUCHED)
        return tag != CELL_FREED;
    return address >= NULL_REACH &&
           (!cell || address - ufo_hot.light.heap_start >= ufo_hot.light.heap_size);
}

// `site` is the sum of a context and an offset. `cell` is the address's, or NULL if it has none.
ALWAYS_INLINE bool light_lets_pass(uint32_t site, const union cell *cell, uintptr_t address) {
    return LIKELY((int8_t)ufo_hot.light.marks[site & ufo_hot.light.mask] >= LIGHT_MAY_PASS) &&
           LIKELY(atomic_load_explicit(ufo_hot.light.watch, RELAXED) == ufo_hot.light.watched) &&
           light_is_surely_live(cell, address);
}

#endif
