#include "runtime/steer/targets.h"

#include "runtime/core/process.h"

enum { LIVE_KEPT = 1 << 16, FREED_KEPT = 256 };

// Two rings, under process.lock.
static struct block live[LIVE_KEPT];
static struct freed {
    struct block block;
    bool is_in_use;
} freed[FREED_KEPT];
static uint32_t live_count;
static _Atomic uint32_t freed_count;

static bool holds(const struct block *block, uintptr_t address) {
    return address - block->start < block->size;
}

static struct block *live_at(uintptr_t address) {
    for (uint32_t i = live_count; i-- && live_count - i <= LIVE_KEPT;)
        if (holds(&live[i % LIVE_KEPT], address))
            return &live[i % LIVE_KEPT];
    return NULL;
}

void targets_add(const struct block *block) {
    spin_acquire(&process.lock);
    live[live_count++ % LIVE_KEPT] = *block;
    spin_release(&process.lock);
}

void targets_free(const struct block *block) {
    spin_acquire(&process.lock);
    struct block *whole = live_at(block->start);
    if (whole && whole->size == block->size)
        whole->size = 0;
    freed[freed_count % FREED_KEPT] = (struct freed){*block, false};
    freed_count++;
    spin_release(&process.lock);
}

uint32_t targets_mark(void) {
    return freed_count;
}

bool targets_are_under(const struct block *block, bool claim) {
    if (!freed_count)
        return false;
    bool overlaps = false;
    spin_acquire(&process.lock);
    for (struct freed *old = freed; old < freed + FREED_KEPT; old++)
        if (!old->is_in_use &&
            (holds(&old->block, block->start) || holds(block, old->block.start))) {
            overlaps = true;
            old->is_in_use = claim;
        }
    spin_release(&process.lock);
    return overlaps;
}

bool targets_find_live(uintptr_t address, struct block *block) {
    spin_acquire(&process.lock);
    const struct block *found = live_at(address);
    if (found)
        *block = *found;
    spin_release(&process.lock);
    return found;
}

bool targets_find_freed(uintptr_t address, uint32_t mark, struct block *block) {
    bool is_found = false;
    spin_acquire(&process.lock);
    for (uint32_t i = freed_count; i-- && freed_count - i <= FREED_KEPT;) {
        const struct freed *old = &freed[i % FREED_KEPT];
        if (holds(&old->block, address) && (!old->is_in_use || i >= mark)) {
            *block = old->block;
            is_found = true;
        }
    }
    spin_release(&process.lock);
    return is_found;
}
