#include "runtime/steer/activity.h"

#include "runtime/clock/clock.h"

#include <linux/futex.h>

DEFINE_THREAD_STATE(activity, sizeof(struct activity));

_Atomic uint32_t held_threads, activity_watch;

static _Atomic uint32_t rings;
static atomic_bool is_awaited;

uint32_t bell_count(void) {
    return rings;
}

void bell_await(uint32_t count, uint64_t microseconds) {
    struct timespec limit = timespec_of(microseconds);
    is_awaited = true;
    SYS(futex, &rings, FUTEX_WAIT_PRIVATE, count, &limit);
    is_awaited = false;
}

void bell_ring(void) {
    rings++;
    if (atomic_exchange(&is_awaited, false))
        SYS(futex, &rings, FUTEX_WAKE_PRIVATE, 1);
}

bool activity_seems_still(void) {
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        if (thread_is_alive(thread) && !thread->waiting && !thread->is_held &&
            !activity_is_spinning(thread))
            return false;
    return true;
}

static bool has_time_to_skip(void) {
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        if (thread_is_alive(thread) && (clock_deadline_of(thread) || activity(thread)->awaits_own))
            return clock_is_virtual();
    return false;
}

void activity_pauses(void) {
    // Of two threads that pause at once, at least one must see that the other has.
    atomic_thread_fence(memory_order_seq_cst);
    if (activity_seems_still() && (held_threads || has_time_to_skip()))
        bell_ring();
}

uint32_t activity_total_progress(void) {
    uint32_t total = 0;
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        total += activity(thread)->progress;
    return total;
}

uint32_t activity_total_wakings(void) {
    uint32_t total = 0;
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        total += activity(thread)->wakings;
    return total;
}

void activity_forget_spins(void) {
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        activity(thread)->repeats = 0;
}
