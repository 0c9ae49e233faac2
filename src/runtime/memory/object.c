// Memory that libc's synchronisation works on, which no hook sees.
#include "runtime/memory/access.h"

#include "runtime/core/log.h"
#include "runtime/core/process.h"
#include "runtime/heap/pages.h"
#include "runtime/steer/steer.h"

static bool is_object(const struct cell *cell, uint16_t tag) {
    return tag == CELL_OBJECT && cell->access_time >= process.history;
}

struct cell *access_object(struct thread *self, site_id site, uintptr_t address, bool *is_new) {
    struct cell *cell = shadow_peek(address);
    *is_new = false;
    if (LIKELY(cell && is_object(cell, cell_tag(cell))))
        return cell;
    if (!access_is_valid(self, site, address, 1, false) || !process.threaded)
        return NULL;
    uintptr_t word = address & -(uintptr_t)WORD_SIZE;
    page_touch(self, word, false);
    cell = shadow_peek(word);
    struct run run = {word, 1, cell, cell_lock(cell)};
    if (is_object(cell, run.old.tag) || run.old.tag == CELL_FREED) {
        cell_unlock(cell, run.old.tag);
        return run.old.tag == CELL_FREED ? NULL : cell;
    }
    log_step(self);
    transfer_displace(self, &run, false);
    log_event(self, event_at(EVENT_USE, site, address, 1, 0));
    cell->write_time = 0;
    cell->access_time = ufo_hot.time;
    *is_new = true;
    return cell;
}

void access_use(struct thread *self, site_id site, uintptr_t address) {
    access_settle(self);
    if (UNLIKELY(self->steered))
        steer_before(self, EVENT_USE, site, address);
    if (!access_is_valid(self, site, address, 1, false) || !process.threaded ||
        !heap_holds(address))
        return;
    struct cell *cell = shadow_peek(address);
    if (tag_allows(cell_tag(cell), self->tag, false)) {
        cell_stamp(cell, site_context(site), site_offset(site), false);
        return;
    }
    // The block's free must not take it for the freeing thread's own affair.
    page_touch(self, address, false);
    struct run run = {address & -(uintptr_t)WORD_SIZE, 1, cell, cell_lock(cell)};
    log_step(self);
    bool was_private = tag_is_owned(run.old.tag) && tag_is_private(run.old.tag);
    if (was_private)
        transfer_displace(self, &run, false);
    log_event(self, event_at(EVENT_USE, site, address, 1, 0));
    if (was_private || run.old.tag == CELL_UNTOUCHED)
        cell_set(cell, (struct stamp){.tag = CELL_LOGGED});
    else
        cell_unlock(cell, run.old.tag);
}
