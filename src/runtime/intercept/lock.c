#include "runtime/intercept/lock.h"

#include "runtime/core/log.h"
#include "runtime/core/process.h"
#include "runtime/memory/access.h"
#include "runtime/memory/watch.h"
#include "runtime/steer/steer.h"

static struct cell *touch(struct thread *self, site_id site, enum event_kind kind,
                          uintptr_t object) {
    access_settle(self);
    if (UNLIKELY(self->steered))
        steer_before(self, kind, site, object);
    bool is_new;
    struct cell *cell = access_object(self, site, object, &is_new);
    if (is_new)
        cell_unlock(cell, CELL_OBJECT);
    return cell;
}

struct cell *sync_touch(const struct call *call, enum event_kind kind,
                        const volatile void *object) {
    struct thread *self = call->self ? thread_enter() : NULL;
    if (!self)
        return NULL;
    struct cell *cell = touch(self, call->site, kind, (uintptr_t)object);
    thread_leave(self);
    return cell;
}

void lock_wanted(const struct call *call, const volatile void *lock) {
    sync_touch(call, EVENT_LOCK, lock);
    if (call->self) {
        call->self->last_call = call->site;
        atomic_store_explicit(&call->self->waiting, true, RELAXED);
    }
}

void lock_taken(const struct call *call, const volatile void *lock, bool shared) {
    struct thread *self = call->self ? thread_enter() : NULL;
    if (!self)
        return;
    uintptr_t address = (uintptr_t)lock;
    atomic_store_explicit(&self->waiting, false, RELAXED);
    const struct cell *cell = shadow_peek(address);
    bool is_object = cell && cell_tag(cell) == CELL_OBJECT;
    // It may have been freed while this thread waited for it.
    if (!is_object)
        access_is_valid(self, call->site, address, 1, false);
    if (process.threaded)
        log_simple(self, shared ? EVENT_READ_LOCK : EVENT_LOCK, call->site, address, 0);
    if (self->held_count < MAX_HELD_LOCKS)
        self->held[self->held_count++] =
            (struct held_lock){address, call->site, ufo_hot.time, shared};
    if (is_object && cell->write_time && !shared)
        watch_begin(cell, address);
    thread_leave(self);
}

void lock_busy(const struct call *call, const volatile void *lock) {
    call_resumes(call);
    call_logs(call, EVENT_BUSY, (uintptr_t)lock, 0);
}

static bool drop_held(struct thread *self, uintptr_t address, struct held_lock *dropped) {
    uint32_t at = self->held_count;
    while (at && self->held[at - 1].address != address)
        at--;
    if (!at)
        return false;
    *dropped = self->held[at - 1];
    for (; at < self->held_count; at++)
        self->held[at - 1] = self->held[at];
    self->held_count--;
    return true;
}

void lock_releasing(const struct call *call, const volatile void *lock, const void *condition) {
    struct thread *self = call->self ? thread_enter() : NULL;
    if (!self)
        return;
    uintptr_t address = (uintptr_t)lock;
    const struct cell *cell = touch(self, call->site, EVENT_UNLOCK, address);
    struct held_lock held;
    if (drop_held(self, address, &held) && !held.shared && cell && cell->write_time)
        watch_end(self, cell, address, held.time);
    if (process.threaded) {
        log_step(self);
        if (condition)
            log_event(self, event_at(EVENT_WAIT, call->site, (uintptr_t)condition, 0, 0));
        log_event(self, event_at(EVENT_UNLOCK, call->site, address, 0, 0));
    }
    thread_leave(self);
}
