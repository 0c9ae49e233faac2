#include "runtime/steer/steer.h"

#include "runtime/clock/clock.h"
#include "runtime/clock/timers.h"
#include "runtime/core/log.h"
#include "runtime/heap/reusable.h"
#include "runtime/memory/access.h"
#include "runtime/steer/activity.h"
#include "runtime/steer/light.h"
#include "runtime/steer/lives.h"
#include "runtime/steer/script.h"
#include "runtime/steer/search.h"
#include "runtime/steer/sites.h"
#include "runtime/steer/supervisor.h"

// A thread that gives up the processor is more surely waiting than one that reads a word again.
enum { REPEATS_IN_A_YIELD = SPIN_REPEATS / 8 };

static const struct plan *const plan = &settings.file.plan;

bool steer_start(void) {
    if (plan->magic != PLAN_MAGIC || plan->order_count > PLAN_MAX_ORDERS ||
        plan->search.rule_count > PLAN_MAX_RULES || !plan_steers(plan, process.key))
        return false;
    script_start();
    search_start();
    lives_start();
    if (plan->is_light)
        sites_start();
    return true;
}

void steer_after_fork(void) {
    script_after_fork();
    lives_after_fork();
    timers_after_fork();
    supervisor_after_fork();
}

void steer_thread_created(void) {
    if (process.steered)
        supervisor_start();
}

void steer_thread_ended(void) {
    if (!process.steered)
        return;
    activity_pauses();
    supervisor_stop_if_alone();
}

void steer_faults(struct thread *self) {
    if (held_threads)
        holds_log_unfinished(self);
}

bool steer_tolerates(site_id site) {
    for (int i = 0; i < PLAN_MAX_TOLERATED; i++)
        if (site && plan->tolerated[i] == site)
            return true;
    return false;
}

static inline void note_access(struct thread *self, uintptr_t address, bool write) {
    if (write)
        activity_progresses(self);
    else
        activity_reads(self, address);
}

_Static_assert(LIGHT_MAY_PASS == (int)SITE_REACHED && (int8_t)SITE_PLANNED < 0,
               "built programs read these marks");

// Must agree with steer_minds(). Only the thread's own steps change what it looks at here. With a
// mask of 0, one mark stands for every site.
static void update_marks(const struct thread *self) {
    static const uint8_t none_passes = 0, all_pass = LIGHT_MAY_PASS;
    bool minds_all = script_state(self)->passing || script_state(self)->owed_order ||
                     search_state(self)->holds_next || search_state(self)->overtook;
    const uint8_t *marks = !process.threaded ? &all_pass : minds_all ? &none_passes : site_table;
    ufo_hot.light.mask = 0;
    atomic_signal_fence(memory_order_seq_cst);
    ufo_hot.light.marks = marks;
    atomic_signal_fence(memory_order_seq_cst);
    ufo_hot.light.mask = marks == site_table ? SITE_TABLE_SIZE - 1 : 0;
}

static void watch_again(struct thread *self) {
    ufo_hot.light.watched = atomic_load_explicit(&activity_watch, RELAXED) - 1;
    activity(self)->watched_from = activity(self)->progress;
}

// Watching makes a thread several times slower. So it ends once the thread is plainly at work,
// until the thread's next step of another kind or the supervisor's next look.
static void end_watch_if_working(struct thread *self) {
    enum { WORK = 2 * MOST_WORDS_IN_A_SPIN };
    uint32_t watch = activity_watch;
    struct activity *own = activity(self);
    if (held_enders || (held_threads && own->progress - own->watched_from < WORK))
        return;
    ufo_hot.light.watched = watch;
    own->watched_from = own->progress;
}

void steer_show_hooks(struct thread *self) {
    if (!self->is_light)
        return;
    ufo_hot.light = (struct light_view){
        .watch = &activity_watch, .heap_start = heap.start, .heap_size = heap.size};
    watch_again(self);
    update_marks(self);
}

inline bool steer_minds(struct thread *self, site_id site, uintptr_t address, bool write) {
    if (self->is_light)
        end_watch_if_working(self);
    if (!process.threaded)
        return false;
    uint8_t marks = *site_marks(site);
    if (UNLIKELY(marks & SITE_PLANNED || script_state(self)->passing ||
                 script_state(self)->owed_order))
        return true;
    if (thread_stack_holds(self, address)) {
        if (!(marks & SITE_REACHED)) // so that the hooks let it pass; it is not worth coverage
            *site_marks(site) |= SITE_REACHED;
        return false;
    }
    if (UNLIKELY((!(marks & SITE_REACHED) && self->is_light) || search_state(self)->holds_next ||
                 search_state(self)->overtook || atomic_load_explicit(&held_enders, RELAXED)))
        return true;
    if (atomic_load_explicit(&held_threads, RELAXED))
        note_access(self, address, write);
    return false;
}

inline bool steer_passes_atomic(struct thread *self, site_id site, uintptr_t address) {
    return !atomic_load_explicit(&held_threads, RELAXED) &&
           light_lets_pass(site_context(site) + site_offset(site), shadow_peek(address), address) &&
           search_passes_atomic(self, site);
}

// An atomic operation that finds another value each time is getting somewhere.
static void note_step(struct thread *self, const struct next_step *step) {
    if (step->is_atomic && memory_state_at(step->address) == MEMORY_LIVE)
        activity_reads(self, hash_mix(step->address, *(const volatile uint8_t *)step->address));
    else if (!thread_stack_holds(self, step->address))
        note_access(self, step->address, step->kind == EVENT_WRITE || step->kind == EVENT_FREE);
}

bool steer_before(struct thread *self, const struct next_step *step, struct block *freed) {
    if (!process.threaded)
        return false;
    if (self->is_light)
        sites_reach(step->site);
    if (held_threads) {
        note_step(self, step);
        watch_again(self);
    }
    lives_arrive(self, step);
    bool is_freed = (script_is_on() && script_before(self, step, freed)) ||
                    (search_is_on() && search_before(self, step, freed));
    return lives_depart(self, step, is_freed ? &(struct block){0} : freed) || is_freed;
}

void steer_after(struct thread *self, bool has_taken_effect) {
    if (script_is_on())
        script_after(self, has_taken_effect);
    log_state(self)->tally_count = 0;
    if (ufo_hot.light.marks)
        update_marks(self);
}

void steer_allocated(const struct block *block) {
    if (!process.steered)
        return;
    reusable_overlaps_free(block, true);
    script_allocated(block);
}

bool steer_freed(struct thread *self, const struct block *block) {
    if (!self->steered)
        return false;
    bool is_kept = script_freed(block);
    is_kept |= search_is_on() && search_freed(self, block);
    if (holds_are_on(block))
        bell_ring();
    return is_kept;
}

void steer_life_ended(struct thread *self, const struct block *life, bool is_shared) {
    script_freed(life);
    if (is_shared && self->is_light)
        sites_reach(life->free_site);
    lives_end(self, life);
}

void steer_waits(struct thread *self, bool awaits_own) {
    activity(self)->awaits_own |= awaits_own;
    activity_pauses();
}

void steer_resumes(struct thread *self) {
    atomic_store_explicit(&activity(self)->awaits_own, false, RELAXED);
    atomic_store_explicit(&activity(self)->wakings, activity(self)->wakings + 1, RELAXED);
    clock_wait_ends(self);
}

void steer_yields(struct thread *self) {
    if (!held_threads)
        return;
    activity_repeats(self, REPEATS_IN_A_YIELD);
    watch_again(self);
}
