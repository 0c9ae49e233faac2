#include "runtime/memory/shadow.h"

#include "runtime/core/log.h"

enum {
    REGION_SIZE = 1 << SHADOW_REGION_SHIFT,
    SHADOW_RATIO = sizeof(struct cell) / WORD_SIZE,
    PAGE_TABLE_REACH = 2 << 20,
    // About a second. By then the holder has jumped out of a signal handler, or was lost in a fork.
    ABANDONED_AFTER_TURNS = 10000,
};

uintptr_t ufo_shadow_regions[SHADOW_REGIONS];

struct cell *shadow_create(uintptr_t address) {
    static atomic_bool exhausted;
    uintptr_t region = address >> SHADOW_REGION_SHIFT;
    if (region >= SHADOW_REGIONS || exhausted)
        return NULL;
    void *cells = sys_reserve((size_t)REGION_SIZE * SHADOW_RATIO, PAGE_TABLE_REACH);
    if (!cells) {
        exhausted = true;
        log_stop(SPOOL_NO_MEMORY);
        return NULL;
    }
    uintptr_t none = 0, base = (uintptr_t)cells - (region << SHADOW_REGION_SHIFT) * SHADOW_RATIO;
    if (!__atomic_compare_exchange_n(&ufo_shadow_regions[region], &none, base, false,
                                     __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        SYS(munmap, cells, (size_t)REGION_SIZE * SHADOW_RATIO);
    return shadow_peek(address);
}

static void clear_cells(struct cell *first, struct cell *end, bool unmap) {
    struct cell *inner = (struct cell *)align_up((uintptr_t)first, PAGE_BYTES);
    struct cell *inner_end = (struct cell *)((uintptr_t)end & -(uintptr_t)PAGE_BYTES);
    if (inner >= inner_end) {
        cells_fill(first, end - first, (struct stamp){0});
        return;
    }
    cells_fill(first, inner - first, (struct stamp){0});
    (unmap ? sys_remap : sys_discard)(inner, (inner_end - inner) * sizeof *inner);
    cells_fill(inner_end, end - inner_end, (struct stamp){0});
}

void shadow_clear(uintptr_t start, size_t size, bool unmap) {
    for (uintptr_t end = start + size, next; start < end; start = next) {
        next = align_up(start + 1, REGION_SIZE);
        next = next < end ? next : end;
        struct cell *first = shadow_peek(start);
        if (first)
            clear_cells(first, first + (next - start) / WORD_SIZE, unmap);
    }
}

uint16_t cell_lock_slowly(struct cell *cell) {
    for (unsigned turn = 0; turn < ABANDONED_AFTER_TURNS; turn++) {
        sys_relax(turn);
        if (cell_tag(cell) == CELL_LOCKED)
            continue;
        uint16_t tag = atomic_exchange_explicit(&cell->tag, CELL_LOCKED, memory_order_acquire);
        if (tag != CELL_LOCKED)
            return tag;
    }
    return CELL_LOGGED;
}
