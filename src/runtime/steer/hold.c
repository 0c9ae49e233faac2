#include "runtime/steer/hold.h"

#include "runtime/clock/clock.h"
#include "runtime/core/log.h"
#include "runtime/memory/sync.h"
#include "runtime/steer/activity.h"
#include "runtime/steer/lives.h"

#include <linux/futex.h>

// The due time doubles this often over the last part of a hold.
enum { DOUBLINGS = 16 };

struct hold_state {
    struct hold_goal goal;
    struct plan_limits limits;
    uintptr_t address;
    uint64_t since, busy;
    uint32_t idle_rounds;
    _Atomic uint32_t outcome; // 0 while the thread is held
};

THREAD_STATE(hold_state)
DEFINE_THREAD_STATE(hold_state, sizeof(struct hold_state));

static atomic_bool are_allowed;

#define FOR_EACH_HELD_THREAD(thread)                                                               \
    for (struct thread *thread = thread_records(); thread; thread = thread->next_record)           \
        if (thread->system_id && thread->is_held)

void holds_allow(bool is_allowed) {
    are_allowed = is_allowed;
    held_threads = 0;
}

static bool is_reached(const struct thread *thread, const struct hold_goal *goal) {
    return lives_cut_hold_short(thread) || (goal->is_reached && goal->is_reached(goal));
}

// A hold is no step of the program. The thread keeps its epoch, so that it goes on to log the same
// events as it would have without the hold.
static void log_aside(struct thread *self, struct event event) {
    uint32_t time = ufo_hot.time;
    log_step(self);
    log_event(self, event);
    self->time = ufo_hot.time = time;
}

static void count(const struct hold_goal *goal, enum counter counter) {
    if (goal->rank != RANK_EXIT && goal->rank != RANK_EXIT_IN_SEARCH)
        buffer_count(counter);
}

static struct event resumption(const struct thread *thread) {
    site_id lock = held_locks(thread)->count ? held_locks(thread)->locks[0].site : 0;
    return event_at(EVENT_RESUME, 0, lock, 0, clock_now() - hold_state(thread)->since);
}

void holds_log_unfinished(struct thread *self) {
    FOR_EACH_HELD_THREAD(thread)
    log_about(self, thread->id, resumption(thread));
}

enum hold_outcome hold_thread(struct thread *self, const struct hold_request *hold) {
    const struct next_step *step = hold->step;
    if (is_reached(self, &hold->goal))
        return HOLD_REACHED;
    if (!are_allowed || !hold->limits.delay)
        return HOLD_TIMED_OUT;
    log_aside(self, event_at(EVENT_HOLD, step->site, step->address, hold->visit,
                             hold_value(hold->edge, step->kind)));
    struct hold_state *state = hold_state(self);
    *state = (struct hold_state){hold->goal, hold->limits, step->address, .since = clock_now()};
    count(&hold->goal, COUNTER_HOLDS);
    activity_progresses(self);
    bool is_first = !held_threads++;
    self->is_held = true;
    activity_watch++;
    if (is_first)
        bell_ring();
    else
        activity_pauses();
    while (!state->outcome)
        SYS(futex, &state->outcome, FUTEX_WAIT_PRIVATE, 0, NULL);
    log_aside(self, resumption(self));
    if (state->outcome != HOLD_REACHED)
        count(&hold->goal,
              state->outcome == HOLD_GAVE_WAY ? COUNTER_HOLDS_BLOCKED : COUNTER_HOLDS_TIMED_OUT);
    return state->outcome;
}

void hold_end(struct thread *thread, enum hold_outcome outcome) {
    CHECK(thread->is_held && held_threads);
    // What it goes on to do is progress, even if that is only to come back here.
    activity(thread)->repeats = 0;
    activity(thread)->progress++;
    thread->is_held = false;
    held_threads--;
    hold_state(thread)->outcome = outcome;
    SYS(futex, &hold_state(thread)->outcome, FUTEX_WAKE_PRIVATE, 1);
}

bool hold_is_alone(const struct hold_goal *goal) {
    for (const struct thread *other = thread_records(); other; other = other->next_record)
        if (thread_is_alive(other) && other != (const struct thread *)goal->subject)
            return false;
    return true;
}

bool holds_are_on(const struct block *block) {
    if (held_threads)
        FOR_EACH_HELD_THREAD(thread)
    if (hold_state(thread)->address - block->start < block->size)
        return true;
    return false;
}

void holds_end_all(void) {
    FOR_EACH_HELD_THREAD(thread)
    hold_state(thread)->limits.busy = 0;
}

uint64_t hold_start(const struct thread *thread) {
    return hold_state(thread)->since;
}

uint64_t hold_deadline(const struct thread *thread) {
    return hold_state(thread)->since + hold_state(thread)->limits.delay;
}

uint64_t holds_deadline(void) {
    uint64_t earliest = NEVER;
    FOR_EACH_HELD_THREAD(thread)
    earliest = smaller(earliest, hold_deadline(thread));
    return earliest;
}

bool holds_review(uint64_t busy) {
    uint64_t now = clock_now();
    bool has_ended = false;
    FOR_EACH_HELD_THREAD(thread) {
        struct hold_state *hold = hold_state(thread);
        hold->busy += smaller(busy, now > hold->since ? now - hold->since : 0);
        bool has_goal = is_reached(thread, &hold->goal);
        if (has_goal || now >= hold_deadline(thread) || hold->busy >= hold->limits.busy) {
            hold_end(thread, has_goal ? HOLD_REACHED : HOLD_TIMED_OUT);
            has_ended = true;
        }
    }
    return has_ended;
}

// By default the oldest gives way. Otherwise the same worker of a pool would be let go each time
// and do all the later jobs, including the one that should have been held. But to keep one thread
// back while others pass the same site many times, it takes the newest.
static uint64_t place_in_line(const struct hold_state *hold) {
    const struct plan_search *search = &settings.file.plan.search;
    return search->give_way == GIVE_WAY_NEWEST ? ~hold->since
           : search->give_way == GIVE_WAY_ANY  ? hash_mix(search->seed, hold->since)
                                               : hold->since;
}

static bool is_weaker(const struct hold_state *one, const struct hold_state *other) {
    if (one->goal.rank != other->goal.rank)
        return one->goal.rank < other->goal.rank;
    if (one->goal.sub_rank != other->goal.sub_rank)
        return one->goal.sub_rank < other->goal.sub_rank;
    return place_in_line(one) < place_in_line(other);
}

struct thread *holds_weakest(void) {
    struct thread *weakest = NULL;
    FOR_EACH_HELD_THREAD(thread)
    if (!weakest || is_weaker(hold_state(thread), hold_state(weakest)))
        weakest = thread;
    return weakest;
}

bool hold_bears_idle_round(struct thread *thread) {
    return hold_state(thread)->idle_rounds++ < hold_state(thread)->limits.idle_rounds;
}

void holds_note_progress(void) {
    FOR_EACH_HELD_THREAD(thread)
    hold_state(thread)->idle_rounds = 0;
}

uint64_t hold_due_time(const struct thread *thread) {
    const struct hold_state *hold = hold_state(thread);
    uint64_t busy_left = hold->limits.busy - smaller(hold->busy, hold->limits.busy);
    uint64_t halvings = smaller(hold->limits.idle_rounds - hold->idle_rounds + UINT64_C(1),
                                1 + 2 * DOUBLINGS * busy_left / (hold->limits.busy + 1));
    return hold->since + (halvings <= DOUBLINGS ? hold->limits.delay >> halvings : 0);
}
