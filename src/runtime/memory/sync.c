#include "runtime/memory/sync.h"

#include "runtime/core/log.h"
#include "runtime/core/module.h"
#include "runtime/memory/loans.h"
#include "runtime/memory/ownership.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/unmapping.h"

enum {
    WATCH_LISTS = 1024,
    WATCHED_WORDS = 16,
    WATCHED_SECTIONS = 1024, // a list expires this long after its last addition, to spare hot locks
};

struct watch_list {
    _Atomic uintptr_t lock;
    uint32_t added;
    uint32_t sections_left;
    struct watched {
        _Atomic uintptr_t place; // address * 16 + size; one word, as readers may add concurrently
        uint64_t value;
    } words[WATCHED_WORDS];
};

DEFINE_THREAD_STATE(held_locks, sizeof(uint32_t));

static struct watch_list lists[WATCH_LISTS];
static _Atomic uint32_t lists_made;

static struct watch_list *list_of(const union cell *cell, uintptr_t lock) {
    struct watch_list *list = &lists[cell->object.watch_list % WATCH_LISTS];
    return cell->object.watch_list && list->lock == lock ? list : NULL;
}

// Whether a word stays mapped for as long as the lock does.
static bool outlasts(const struct thread *self, uintptr_t address, uintptr_t lock) {
    if (heap_holds(address) || (module_holds(address) && !unmapping_is_under_way()))
        return true;
    const struct thread *lender = loans_lender(self, address);
    return lender && thread_stack_holds(lender, lock);
}

void sync_watch(struct thread *self, uintptr_t address, size_t size) {
    const struct held_locks *held = held_locks(self);
    uintptr_t lock = held->locks[held->count - 1].address, place = address << 4 | size;
    union cell *cell = shadow_peek(lock);
    if (!cell || cell_tag(cell) != CELL_OBJECT || !outlasts(self, address, lock))
        return;
    struct watch_list *list = list_of(cell, lock);
    if (!list) {
        cell->object.watch_list = ++lists_made;
        list = &lists[cell->object.watch_list % WATCH_LISTS];
        for (int i = 0; i < WATCHED_WORDS; i++)
            list->words[i].place = 0;
        list->lock = lock;
    }
    list->sections_left = WATCHED_SECTIONS;
    for (int i = 0; i < WATCHED_WORDS; i++)
        if (list->words[i].place == place)
            return;
    struct watched *word = &list->words[list->added++ % WATCHED_WORDS];
    word->value = access_sample(address, size);
    word->place = place;
}

// Whether a write since this time is already in the log, or may be in an access record.
static bool was_seen_written(uintptr_t address, uint32_t since) {
    const union cell *cell = shadow_peek(address);
    uint16_t tag = cell_tag(cell);
    if (tag == CELL_LOGGED)
        return cell->logged.write_time >= since;
    return tag != CELL_SHARED && (!tag_is_owned(tag) || (tag & MODE_MASK) != MODE_READ);
}

static void watch_end(struct thread *self, const union cell *cell, uintptr_t lock, uint32_t since) {
    struct watch_list *list = list_of(cell, lock);
    for (int i = 0; list && i < WATCHED_WORDS; i++) {
        uintptr_t place = atomic_load_explicit(&list->words[i].place, RELAXED);
        if (place && access_sample(place >> 4, place & 15) != list->words[i].value &&
            !was_seen_written(place >> 4, since))
            ownership_log_synthetic(self, place >> 4, place & 15, true);
    }
    if (list && !--list->sections_left)
        list->lock = 0;
}

void sync_forget_watches(void) {
    for (int i = 0; i < WATCH_LISTS; i++)
        if (lists[i].lock)
            lists[i].lock = 0;
}

union cell *sync_introduce(struct thread *self, site_id site, uintptr_t address, bool *is_new) {
    uintptr_t word = address & -(uintptr_t)WORD_SIZE;
    page_touch(self, word, false);
    union cell *cell = shadow_peek(word);
    struct cell_run run = {word, 1, cell, cell_lock(cell)};
    if (sync_is_known(cell, run.old.tag) || run.old.tag == CELL_FREED) {
        cell_unlock(cell, run.old.tag);
        return run.old.tag == CELL_FREED ? NULL : cell;
    }
    log_step(self);
    ownership_displace(self, &run, false);
    log_event(self, event_at(EVENT_USE, site, address, 1, 0));
    cell->object.watch_list = 0;
    cell->object.since = ufo_hot.time;
    if (is_new)
        *is_new = true;
    else
        cell_unlock(cell, CELL_OBJECT);
    return cell;
}

void sync_locked(struct thread *self, const union cell *cell, struct held_lock lock) {
    struct held_locks *held = held_locks(self);
    if (held->count < MAX_HELD_LOCKS)
        held->locks[held->count++] = lock;
    struct watch_list *list = cell && !lock.shared ? list_of(cell, lock.address) : NULL;
    for (int i = 0; list && i < WATCHED_WORDS; i++) {
        uintptr_t place = atomic_load_explicit(&list->words[i].place, RELAXED);
        if (place)
            list->words[i].value = access_sample(place >> 4, place & 15);
    }
}

void sync_unlocking(struct thread *self, const union cell *cell, uintptr_t lock) {
    struct held_locks *held = held_locks(self);
    uint32_t at = held->count;
    while (at && held->locks[at - 1].address != lock)
        at--;
    if (!at)
        return;
    struct held_lock dropped = held->locks[at - 1];
    for (; at < held->count; at++)
        held->locks[at - 1] = held->locks[at];
    held->count--;
    if (!dropped.shared && cell && cell->object.watch_list)
        watch_end(self, cell, lock, dropped.time);
}
