#include "runtime/steer/supervisor.h"

#include "runtime/base/real.h"
#include "runtime/clock/clock.h"
#include "runtime/clock/timers.h"
#include "runtime/core/log.h"
#include "runtime/steer/activity.h"
#include "runtime/steer/hold.h"
#include "runtime/steer/survey.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// In microseconds. The bell tells of most standstills at once. Looking now and then finds the rest.
enum {
    SHORTEST_NAP = 10,
    NAP_WHILE_HOLDING = 400,
    NAP_WHILE_SKIPPING = 2000,
    IDLE_NAP = 20000,
    // A signal could still wake a thread, so a deadlock has to last.
    DEADLOCK_AFTER = 1000000,
    DEADLOCK_AFTER_IN_SEARCH = 200000,
};

struct watch {
    uint64_t surveyed;    // when the kernel was last asked
    uint64_t stuck_since; // 0 unless the program has seemed deadlocked ever since
    uint32_t stuck_step;
    uint32_t progress; // at the last standstill
    uint64_t deadline; // likewise
    uint64_t skipped_to;
};

// What one look at the program came to.
enum look_result { RUNS, IS_ABOUT_TO_WAIT, WAITS_IN_REAL_TIME, HAS_ENDED };

static _Atomic enum supervisor_phase { ABSENT, RUNNING, STOPPING } phase;
static pthread_t supervisor;

// Logs where every thread waits. The threads are all asleep, so their logs are free to write.
static _Noreturn void report_deadlock(void) {
    for (struct thread *thread = thread_records(); thread; thread = thread->next_record)
        if (thread->system_id)
            log_simple(thread, EVENT_STUCK, thread->last_call, 0, 0);
    buffer_flag(PROCESS_INCIDENT);
    sys_exit(EXIT_AT_FAULT);
}

static void watch_for_deadlock(struct watch *watch) {
    uint64_t now = sys_microseconds();
    if (!watch->stuck_since || watch->stuck_step != thread_now())
        watch->stuck_since = now;
    watch->stuck_step = thread_now();
    uint64_t patience = clock_is_virtual() ? DEADLOCK_AFTER_IN_SEARCH : DEADLOCK_AFTER;
    if (now - watch->stuck_since > patience && !(process.options & RUN_DEBUGGER))
        report_deadlock();
}

// A process that has children may be waiting for them in any number of ways, sleeping among them.
static bool has_children(void) {
    siginfo_t child;
    return SYS(waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT, NULL) != -ECHILD;
}

// Adds the timers and the child processes to what the threads wait for. Returns the furthest that
// the clock may skip: to the next timer, so that each expiry is seen on its own.
static uint64_t complete_survey(struct survey *survey) {
    struct timer_outlook timers = timers_look_ahead();
    uint64_t now = clock_now();
    if (timers.next != NEVER)
        survey->deadline = smaller(survey->deadline, now + timers.next);
    survey->awaits_world |= !timers.can_shorten ||
                            ((survey->awaits_own || survey->deadline != NEVER) && has_children());
    uint64_t soonest = smaller(timers.next, timers.watchdog);
    return soonest == NEVER ? NEVER : now + soonest;
}

static enum look_result skip_to(struct watch *watch, uint64_t time) {
    uint64_t now = clock_now();
    if (time > now) {
        watch->skipped_to = time;
        buffer_count(COUNTER_SKIPS);
        clock_skip(time - now);
        timers_shorten(time - now);
        survey_wake_stale();
    }
    return RUNS;
}

// Whether the other threads have gone round once more with nothing to show for it. While one sleeps
// towards a deadline that the hold can reach, a round lasts until it has woken.
static bool is_idle_round(struct watch *watch, const struct survey *survey, bool awaits_sleeper) {
    uint32_t progress = activity_total_progress();
    bool is_idle =
        progress == watch->progress && !(awaits_sleeper && survey->deadline == watch->deadline);
    if (progress != watch->progress)
        holds_note_progress();
    watch->progress = progress;
    watch->deadline = survey->deadline;
    return is_idle;
}

static enum look_result resolve_standstill(struct watch *watch, struct survey *survey) {
    uint64_t limit = complete_survey(survey);
    bool can_skip = clock_is_virtual() && !survey->awaits_world && survey->deadline != NEVER;
    bool may_change = survey->spins || survey->awaits_world;
    struct thread *held = holds_weakest();
    if (!held) {
        if (can_skip && !survey->spins)
            return skip_to(watch, smaller(survey->deadline, limit));
        if (!may_change && !survey->awaits_own && survey->deadline == NEVER)
            watch_for_deadlock(watch);
        else
            watch->stuck_since = 0;
        return WAITS_IN_REAL_TIME;
    }
    bool awaits_sleeper = survey->deadline <= hold_deadline(held);
    if (!awaits_sleeper && !may_change) {
        hold_end(held, survey->deadline == NEVER ? HOLD_GAVE_WAY : HOLD_TIMED_OUT);
        return RUNS;
    }
    if (is_idle_round(watch, survey, awaits_sleeper) && !hold_bears_idle_round(held)) {
        hold_end(held, HOLD_GAVE_WAY);
        return RUNS;
    }
    if (!can_skip || !awaits_sleeper)
        return survey->spins ? RUNS : WAITS_IN_REAL_TIME;
    // A sleep may last longer than was asked, which takes a poller to its time-out in a few rounds.
    // But threads that have slept through the last round still wake in their proper order.
    uint64_t last_round = larger(watch->skipped_to, hold_start(held));
    uint64_t due = smaller(hold_due_time(held), clock_deadline_of_older(last_round));
    return skip_to(watch, smaller(larger(due, survey->deadline), smaller(limit, holds_deadline())));
}

static uint64_t longest_nap(void) {
    return held_threads ? NAP_WHILE_HOLDING : clock_is_virtual() ? NAP_WHILE_SKIPPING : IDLE_NAP;
}

// A survey looks at one thread after another, and can miss one that is woken meanwhile. So a
// standstill takes two in a row.
static enum look_result look(struct watch *watch) {
    if (clock_is_virtual() && survey_wake_stale())
        return IS_ABOUT_TO_WAIT;
    bool seems_still = activity_seems_still();
    uint64_t now = sys_microseconds();
    if (!seems_still && now - watch->surveyed < 2 * longest_nap())
        return RUNS;
    watch->surveyed = now;
    uint32_t step = thread_now(), wakings = activity_total_wakings();
    struct survey survey = survey_threads();
    if (!survey.can_run)
        survey = survey_threads();
    // A light run counts no steps, and two threads that wake each other in turn can fool both
    // surveys. With no thread held, that would skip to a time-out that no hold can bring about.
    bool has_moved = thread_now() != step || (!held_threads && activity_total_wakings() != wakings);
    if (survey.can_run || (has_moved && !survey.spins)) {
        watch->stuck_since = 0;
        return seems_still ? IS_ABOUT_TO_WAIT : RUNS;
    }
    if (!survey.has_threads)
        return HAS_ENDED;
    if (holds_review(0))
        return RUNS;
    enum look_result found = resolve_standstill(watch, &survey);
    if (survey.spins)
        activity_forget_spins();
    return found;
}

static void *supervise(void *unused) {
    ufo_hot.is_known = true; // it is no thread of the program
    // With descriptors of its own, it never takes one that the program was about to get.
    SYS(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    SYS(prctl, PR_SET_TIMERSLACK, 1);
    survey_start();
    struct watch watch = {0};
    enum look_result found = RUNS;
    for (uint64_t nap = 0, before = sys_microseconds(); phase == RUNNING && found != HAS_ENDED;) {
        uint32_t rings = bell_count();
        uint64_t now = sys_microseconds();
        // A run on the virtual clock is meant to be quick, so a wait that it cannot skip counts
        // too.
        holds_review(found == WAITS_IN_REAL_TIME && !clock_is_virtual() ? 0 : now - before);
        before = now;
        bool was_about_to_wait = found == IS_ABOUT_TO_WAIT;
        found = look(&watch);
        if (held_threads)
            activity_watch++;
        nap = found != IS_ABOUT_TO_WAIT ? longest_nap()
              : was_about_to_wait       ? smaller(2 * nap, longest_nap())
                                        : SHORTEST_NAP;
        bell_await(rings, nap);
    }
    return unused;
}

void supervisor_start(void) {
    if (!atomic_compare_exchange_strong(&phase, &(enum supervisor_phase){ABSENT}, RUNNING))
        return;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    if (REAL(pthread_create)(&supervisor, &attributes, supervise, NULL) == 0)
        holds_allow(!process.is_bystander);
    else
        phase = ABSENT;
    pthread_attr_destroy(&attributes);
}

static bool some_thread_is_left(void) {
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record)
        if (thread_is_alive(thread))
            return true;
    return false;
}

// The last thread to end calls exit. That must not be the supervisor, which has none of the
// program's descriptors and could not flush its streams.
void supervisor_stop_if_alone(void) {
    if (phase != RUNNING || some_thread_is_left() ||
        !atomic_compare_exchange_strong(&phase, &(enum supervisor_phase){RUNNING}, STOPPING))
        return;
    holds_allow(false);
    bell_ring();
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    REAL(pthread_join)(supervisor, NULL);
    pthread_setcancelstate(cancelling, NULL);
    phase = ABSENT;
}

void supervisor_after_fork(void) {
    phase = ABSENT;
    holds_allow(false);
}
