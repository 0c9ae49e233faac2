#include "runtime/steer/lives.h"

#include "runtime/clock/clock.h"
#include "runtime/core/buffer.h"
#include "runtime/core/module.h"
#include "runtime/heap/reusable.h"
#include "runtime/memory/access.h"
#include "runtime/steer/activity.h"

enum {
    WATCH_FILTER_SIZE = 4096,
    // In a search, this many of the first ends at each place hold their thread at length.
    LONG_HOLDS_OF_ENDER = 2,
    // Any other such hold lasts this many microseconds past the holds of other threads. That halves
    // once this many have taken all of it.
    GRACE = 20000,
    GRACES_TO_HALVE = 8,
    IDLE_ROUNDS = 64,
};

// `lock` guards all but the first two fields.
struct life_state {
    _Atomic uintptr_t address; // of the step that the thread has come to; 0 once it has gone on
    enum event_kind kind;      // of that step
    atomic_bool is_late, cuts_holds;
    uintptr_t late_address; // with `is_late`: where the thread was when `late` ended
    struct block late;
    struct block ended; // by this thread, while it is held for that
    uint64_t holds_seen;
};

THREAD_STATE(life_state)
DEFINE_THREAD_STATE(life_state, sizeof(struct life_state));

_Atomic uint32_t held_enders;

static const struct plan *const plan = &settings.file.plan;
static spin_lock lock;

static struct {
    struct plan_end list[PLAN_MAX_ENDS + 1]; // the plan's, and that of its trap
    uint32_t count;
    bool filter[WATCH_FILTER_SIZE]; // by context
    bool has_stacks;
} watched;

static struct lives_progress {
    _Atomic uint32_t ends[PLAN_MAX_ENDS + 1]; // how often each watched end has come
    _Atomic uint32_t late_threads, graces;
    _Atomic uint64_t ender_holds;
    _Atomic uint64_t last_busy; // the latest time at which a thread other than an ender was held
    atomic_bool is_exiting;
} progress;

// Thread-local variables end with their stack, which is watched in their place.
static void watch(struct plan_end end) {
    end.life = end.life == LIFE_THREAD_LOCAL ? LIFE_STACK : end.life;
    watched.list[watched.count++] = end;
    watched.filter[end.context % WATCH_FILTER_SIZE] = true;
    watched.has_stacks |= life_fault(end.life % LIFE_KINDS) == FAULT_USE_AFTER_RETURN;
}

void lives_start(void) {
    const struct plan_trap *trap = &plan->trap;
    enum life_kind kind = trap->life % LIFE_KINDS;
    if (kind != LIFE_BLOCK)
        watch((struct plan_end){life_context(kind, trap->alloc, trap->free), kind, true});
    for (uint32_t i = 0; i < smaller(plan->lives.count, PLAN_MAX_ENDS); i++)
        watch(plan->lives.ends[i]);
}

void lives_after_fork(void) {
    progress = (struct lives_progress){0};
    held_enders = 0;
    spin_release(&lock);
}

static const struct plan_end *find_watched(enum life_kind kind, uint32_t context) {
    for (uint32_t i = 0; watched.filter[context % WATCH_FILTER_SIZE] && i < watched.count; i++)
        if (watched.list[i].context == context && watched.list[i].life == kind)
            return &watched.list[i];
    return NULL;
}

bool lives_are_watched(enum life_kind kind, uint32_t context) {
    return find_watched(kind, context);
}

bool lives_watch_stacks(void) {
    return watched.has_stacks;
}

// Another thread may have loaded a library at the same addresses already.
static bool uses(const struct life_state *user, uintptr_t address, const struct block *life) {
    enum life_kind kind = life_kind_of(life->life);
    return address - life->start < (life_is_memory(kind) ? life->size : 1) &&
           life_is_used_by(kind, user->kind) &&
           (kind != LIFE_LIBRARY || !sys_is_readable((const void *)address));
}

// The end of the memory counts for more than that of an object in it. A script that waits for the
// free of a block is not cut short by the destruction of something in that block.
static void mark_if_late(struct life_state *user, const struct block *life) {
    uintptr_t address = user->address;
    bool is_memory = life_is_memory(life_kind_of(life->life));
    if (!address || !uses(user, address, life) ||
        (user->is_late && (!is_memory || life_is_memory(life_kind_of(user->late.life)))))
        return;
    user->late = *life;
    user->late_address = address;
    progress.late_threads += !atomic_exchange(&user->is_late, true);
    user->cuts_holds = is_memory || !plan->trap.use || plan->trap.life;
}

bool lives_cut_hold_short(const struct thread *thread) {
    return life_state(thread)->cuts_holds;
}

static bool nobody_is_late(UNUSED const struct hold_goal *goal) {
    return !progress.late_threads;
}

// The exit must not overtake a thread that is about to report its fault.
static void await_late_threads(struct thread *self, const struct next_step *step) {
    progress.is_exiting = true;
    hold_thread(self, &(struct hold_request){step,
                                             {.rank = RANK_EXIT_IN_SEARCH, nobody_is_late},
                                             .limits = {1000000, 1000000, UINT32_MAX}});
}

static void clear_lateness(struct life_state *state) {
    spin_acquire(&lock);
    state->is_late = state->cuts_holds = false;
    spin_release(&lock);
}

void lives_arrive(struct thread *self, const struct next_step *step) {
    struct life_state *state = life_state(self);
    if (UNLIKELY(state->is_late)) // at an earlier step, which it had just left
        clear_lateness(state);
    state->kind = step->kind;
    atomic_store_explicit(&state->address, step->address, memory_order_release);
    if (LIKELY(!held_enders) || !step->address)
        return;
    spin_acquire(&lock);
    for (const struct thread *other = thread_records(); other; other = other->next_record)
        if (other != self && other->system_id && life_state(other)->ended.size)
            mark_if_late(state, &life_state(other)->ended);
    spin_release(&lock);
}

static bool block_has_gone(uintptr_t address, uint32_t frees, struct block *freed) {
    return reusable_free_count() != frees && reusable_find_tracked_free(address, frees, freed);
}

static bool memory_has_gone(const struct hold_goal *goal) {
    return progress.is_exiting || memory_is_freed(goal->subject) ||
           block_has_gone(goal->subject, goal->mark, &(struct block){0});
}

// A destroyed object is usually freed a moment later. The same mistake is then to be reported as
// the same use after free, however long the hold was that met it. Returns whether a reusable block
// was freed, which the shadow cannot always tell.
static bool await_memory(struct thread *self, const struct next_step *step, struct block *freed) {
    struct life_state *state = life_state(self);
    spin_acquire(&lock);
    bool may_go = !life_is_memory(life_kind_of(state->late.life)) && !module_holds(step->address);
    state->cuts_holds = !may_go;
    spin_release(&lock);
    uint32_t frees = reusable_free_count();
    uint64_t delay = larger(plan->lives.patience, plan->limits.delay);
    struct hold_request hold = {
        step,
        {RANK_TRAP, memory_has_gone, step->address, frees, .sub_rank = 2},
        .limits = {delay, delay, larger(plan->limits.idle_rounds, IDLE_ROUNDS)}};
    bell_ring();
    hold_thread(self, &hold);
    return block_has_gone(step->address, frees, freed);
}

bool lives_depart(struct thread *self, const struct next_step *step, struct block *ended) {
    struct life_state *state = life_state(self);
    if (UNLIKELY(step->kind == EVENT_END))
        await_late_threads(self, step);
    bool is_late = UNLIKELY(state->is_late) && state->late_address == step->address;
    bool is_freed = is_late && await_memory(self, step, ended);
    atomic_store_explicit(&state->address, 0, memory_order_release);
    if (!is_late)
        return false;
    spin_acquire(&lock);
    if (!is_freed)
        *ended = state->late;
    spin_release(&lock);
    clear_lateness(state);
    return is_freed || !memory_is_freed(step->address);
}

bool lives_meet_ended(struct thread *self, const struct next_step *step, struct block *ended) {
    lives_arrive(self, step);
    spin_acquire(&lock);
    mark_if_late(life_state(self), ended);
    spin_release(&lock);
    return lives_depart(self, step, ended);
}

static bool grace_is_over(const struct hold_goal *goal) {
    uint64_t now = clock_now();
    if (held_threads > held_enders)
        progress.last_busy = now;
    uint64_t grace = GRACE * GRACES_TO_HALVE / (GRACES_TO_HALVE + progress.graces);
    return progress.late_threads || now > larger(goal->subject, progress.last_busy) + grace;
}

static bool somebody_is_late(UNUSED const struct hold_goal *goal) {
    return progress.late_threads;
}

static uint64_t other_holds(void) {
    return buffer->header ? buffer->header->counters[COUNTER_HOLDS] - progress.ender_holds : 0;
}

// A thread that is held elsewhere, as at a lock, or that has just been let go, may be on its way to
// the object. In a search, it gives way first. A script lets it go by itself.
static void hold_ender(struct thread *self, const struct block *life, const struct plan_end *end) {
    struct life_state *state = life_state(self);
    bool is_early = progress.ends[end - watched.list]++ < LONG_HOLDS_OF_ENDER;
    bool is_search = !plan->trap.use;
    if (progress.late_threads ||
        (!is_early && held_threads <= held_enders && other_holds() == state->holds_seen))
        return;
    struct hold_request hold = {&(struct next_step){.kind = EVENT_EXPIRED, life->free_site},
                                {is_search ? RANK_TRAP : RANK_PRIORITY,
                                 is_search && is_early ? somebody_is_late : grace_is_over,
                                 clock_now(), .sub_rank = 1},
                                .limits = plan->limits};
    progress.ender_holds++;
    progress.graces += hold_thread(self, &hold) == HOLD_REACHED;
    state->holds_seen = other_holds();
}

void lives_end(struct thread *self, const struct block *life) {
    enum life_kind kind = life_kind_of(life->life);
    const struct plan_end *end =
        find_watched(kind, life_context(kind, life->alloc_site, life->free_site));
    bool may_hold = end && end->holds_ender;
    if (may_hold) {
        held_enders++;
        activity_watch++;
    }
    spin_acquire(&lock);
    if (may_hold)
        life_state(self)->ended = *life;
    for (const struct thread *other = thread_records(); other; other = other->next_record)
        if (other != self && other->system_id)
            mark_if_late(life_state(other), life);
    spin_release(&lock);
    if (progress.late_threads)
        bell_ring();
    if (!may_hold)
        return;
    hold_ender(self, life, end);
    spin_acquire(&lock);
    life_state(self)->ended.size = 0;
    spin_release(&lock);
    held_enders--;
}
