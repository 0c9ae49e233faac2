#include "runtime/steer/hold.h"

#include "runtime/core/log.h"
#include "runtime/core/settings.h"

enum { SHORTEST_POLL = 20, LONGEST_POLL = 500, MAX_HALVINGS = 14 };

static _Atomic unsigned time_outs[RANK_TRAP + 1];

void hold_reset(void) {
    for (int rank = 0; rank <= RANK_TRAP; rank++)
        time_outs[rank] = 0;
}

// Each time-out halves the next of its rank, so together they take twice as long as the first. The
// trap outlasts the other holds, one of which may be what keeps the free from coming.
static uint64_t patience(enum hold_rank rank, unsigned expired) {
    unsigned halvings = expired + (rank != RANK_TRAP);
    uint64_t first = settings.file.plan.hold_milliseconds * UINT64_C(1000);
    return halvings < MAX_HALVINGS ? first >> halvings : 0;
}

bool hold_thread(struct thread *self, struct hold_goal goal) {
    if (goal.is_reached(&goal))
        return true;
    unsigned expired = time_outs[goal.rank];
    uint64_t start = sys_microseconds(), allowed = patience(goal.rank, expired);
    if (!allowed)
        return false;
    goal.since = start;
    self->goal = goal;
    self->is_overruled = false;
    self->is_held = true;
    log_count(COUNTER_HOLDS);
    bool reached;
    for (uint64_t poll = SHORTEST_POLL; !(reached = goal.is_reached(&goal)) &&
                                        !self->is_overruled && sys_microseconds() - start < allowed;
         poll += poll < LONGEST_POLL ? poll : 0)
        sys_sleep(poll);
    self->is_held = false;
    if (!reached && goal.rank != RANK_EXIT)
        log_count(self->is_overruled ? COUNTER_HOLDS_BLOCKED : COUNTER_HOLDS_TIMED_OUT);
    // Threads that have waited side by side have cost one time-out.
    if (!reached && !self->is_overruled)
        atomic_compare_exchange_strong(&time_outs[goal.rank], &expired, expired + 1);
    return reached;
}
