// Holding at a site in every thread, with a chance that decays, follows TSVD (Li et al., SOSP
// 2019). The priorities follow PCT (Burckhardt et al., ASPLOS 2010).
#include "runtime/steer/search.h"

#include "runtime/clock/clock.h"
#include "runtime/core/buffer.h"
#include "runtime/heap/reusable.h"
#include "runtime/memory/access.h"
#include "runtime/memory/loans.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/sync.h"
#include "runtime/steer/activity.h"
#include "runtime/steer/sites.h"

enum {
    EDGES = 1 << 14,
    EDGE_PROBES = 8,
    EDGES_IN_ALLOWANCE = 8, // all edges together may take this many times one edge's allowance
    // After an edge's first hold, its limits shrink towards these.
    FEWEST_IDLE_ROUNDS = 3,
    MOST_IDLE_ROUNDS_AGAIN = 64,
    MOST_BUSY_DIVISOR = 8,
    BUSY_AT_EXIT = 5000, // in microseconds
};

struct edge {
    _Atomic uint64_t key;
    _Atomic uint32_t visits, holds;
    _Atomic uint64_t spent; // real microseconds in holds
};

DEFINE_THREAD_STATE(search_state, sizeof(struct search_state));

static const struct plan_search *const search = &settings.file.plan.search;
static struct edge edges[EDGES];
static _Atomic uint64_t spent;
static _Atomic uint32_t demotions;

static struct rule_progress {
    _Atomic uint32_t held, passes;
    atomic_bool holds_overtaker;
} progress[PLAN_MAX_RULES];

void search_start(void) {
    for (uint32_t i = 0; i < search->rule_count; i++) {
        *site_marks(search->rules[i].site) |= SITE_PLANNED;
        if (search->rules[i].overtaker)
            *site_marks(search->rules[i].overtaker) |= SITE_PLANNED;
    }
}

static uint64_t scramble(uint64_t one, uint64_t other) {
    return hash_mix(hash_mix(hash_mix(search->seed, one), other), 0);
}

static uint64_t draw(struct thread *self) {
    return scramble(self->key, search_state(self)->draws++);
}

static bool beats_odds(uint64_t random, uint32_t odds) {
    return odds && (random >> 16) % odds == 0;
}

// Counting each of millions in the shared header would make the threads contend for it.
static void count_free(uint32_t count) {
    enum { ONE_BY_ONE = 1024, BATCH = 64 };
    if (buffer->header && (count <= ONE_BY_ONE || count % BATCH == 0))
        buffer->header->counters[COUNTER_FREES] += count <= ONE_BY_ONE ? 1 : BATCH;
}

// A thread's priority is fixed by the seed, until it is demoted below all others.
static uint32_t priority_of(const struct thread *thread) {
    uint32_t demoted = search_state(thread)->demoted;
    return demoted ? INT32_MAX - demoted : (uint32_t)scramble(thread->key, -1) | 1U << 31;
}

// One that sleeps counts too, if a hold can outlast its sleep. With `may_have_woken`, any does.
static bool is_outranked(const struct thread *self, bool may_have_woken) {
    for (const struct thread *other = thread_records(); other; other = other->next_record) {
        if (!thread_is_alive(other) || other->is_held || priority_of(other) <= priority_of(self))
            continue;
        uint64_t deadline = clock_deadline_of(other);
        if (may_have_woken || !other->waiting ||
            (deadline && deadline < clock_now() + settings.file.plan.limits.delay))
            return true;
    }
    return false;
}

// A loop's first visit to a site after a synchronisation step is an edge apart from its others.
static uint64_t edge_key(struct thread *self, const struct next_step *step) {
    struct search_state *state = search_state(self);
    uint64_t place = hash_mix(step->site, step->kind);
    uint32_t *visited = &state->visited[place % (sizeof state->visited / sizeof *state->visited)];
    uint32_t visit = (uint32_t)hash_mix(place, state->region) | 1;
    bool is_repeat = *visited == visit;
    *visited = visit;
    return hash_mix(hash_mix(place, state->previous), is_repeat) >> (64 - EDGE_BITS) | 1;
}

// NULL if the table is full around it.
static struct edge *find_edge(uint64_t key) {
    for (uint64_t i = 0; i < EDGE_PROBES; i++) {
        struct edge *edge = &edges[(key / 2 + i) % EDGES];
        uint64_t found = edge->key;
        if (found == key ||
            (!found && (atomic_compare_exchange_strong(&edge->key, &found, key) || found == key)))
            return edge;
    }
    return NULL;
}

static const struct plan_rule *find_rule(site_id site, uint64_t edge, uint32_t visit) {
    for (const struct plan_rule *rule = search->rules; rule < search->rules + search->rule_count;
         rule++)
        if (rule->site == site && (!rule->edge || rule->edge == edge) &&
            (!rule->visit || rule->visit == visit))
            return rule;
    return NULL;
}

// Cheap holds can be made at every visit. Past the allowance, the chance falls with the cube of the
// time spent, so a million visits cost only a few allowances more.
static bool is_affordable(struct thread *self, const struct edge *edge, bool has_rule) {
    uint64_t own = edge->spent, shared = has_rule && !edge->holds ? 0 : spent / EDGES_IN_ALLOWANCE;
    uint64_t cost = own > shared ? own : shared;
    for (int i = 0; i < 3 && cost > search->allowance; i++)
        if ((draw(self) >> 16) % cost >= search->allowance)
            return false;
    return true;
}

static struct plan_limits limits_after(uint32_t holds) {
    struct plan_limits limits = settings.file.plan.limits;
    if (holds) {
        uint32_t rounds = smaller(limits.idle_rounds, MOST_IDLE_ROUNDS_AGAIN) / (1 + holds);
        limits.idle_rounds = rounds > FEWEST_IDLE_ROUNDS ? rounds : FEWEST_IDLE_ROUNDS;
        limits.busy /= smaller(1 + holds, MOST_BUSY_DIVISOR);
    }
    return limits;
}

static bool block_is_freed(const struct hold_goal *goal) {
    return memory_is_freed(goal->subject) ||
           (reusable_free_count() != goal->mark &&
            reusable_find_tracked_free(goal->subject, goal->mark, &(struct block){0}));
}

static bool is_overtaken(const struct hold_goal *goal) {
    return progress[goal->subject].passes != goal->mark;
}

static void hold_on_edge(struct thread *self, struct edge *edge, struct hold_request *hold) {
    hold->limits = limits_after(edge->holds++);
    uint64_t start = sys_microseconds();
    hold_thread(self, hold);
    uint64_t length = sys_microseconds() - start;
    edge->spent += length;
    spent += length;
}

// Returns whether a reusable block at the step's address was freed meanwhile. A pool uses its own
// free chunks, so the use of one is a fault only if it was live when the hold began.
static bool hold_until_freed(struct thread *self, struct edge *edge, struct hold_request *hold,
                             struct block *freed) {
    uintptr_t address = hold->step->address;
    uint32_t frees = reusable_free_count();
    bool is_live = address && !(frees && reusable_find_tracked_free(address, UINT32_MAX, freed));
    hold->goal.is_reached = is_live ? block_is_freed : NULL;
    hold->goal.subject = address;
    hold->goal.mark = frees;
    hold_on_edge(self, edge, hold);
    return is_live && hold->step->kind != EVENT_FREE && reusable_free_count() != frees &&
           reusable_find_tracked_free(address, frees, freed);
}

static void hold_until_overtaken(struct thread *self, struct edge *edge, struct hold_request *hold,
                                 uint32_t rule) {
    if (progress[rule].holds_overtaker)
        return;
    hold->goal = (struct hold_goal){RANK_RULE, is_overtaken, rule, .mark = progress[rule].passes};
    progress[rule].held++;
    hold_on_edge(self, edge, hold);
    progress[rule].held--;
}

static void note_overtaking(struct thread *self, site_id site) {
    for (uint32_t i = 0; i < search->rule_count; i++)
        if (search->rules[i].overtaker == site && progress[i].held) {
            search_state(self)->overtook = i + 1;
            search_state(self)->outer_locks = held_locks(self)->count;
        }
}

// Lets the threads that this one has overtaken go on, and waits for them.
static bool hold_overtaker(struct thread *self, struct edge *edge, struct hold_request *hold,
                           struct block *freed) {
    struct rule_progress *rule = &progress[search_state(self)->overtook - 1];
    search_state(self)->overtook = 0;
    hold->goal = (struct hold_goal){RANK_RULE, .sub_rank = 1};
    rule->holds_overtaker = true;
    rule->passes++;
    bool is_freed = hold_until_freed(self, edge, hold, freed);
    rule->holds_overtaker = false;
    return is_freed;
}

// A thread's priority is likelier to drop on a rare path than in a hot loop.
static void maybe_demote(struct thread *self, uint32_t visit) {
    if (beats_odds(draw(self), smaller((uint64_t)search->change_odds * visit, UINT32_MAX)))
        search_state(self)->demoted = ++demotions;
}

static bool has_overtaken(const struct thread *self, const struct next_step *step) {
    return search_state(self)->overtook &&
           held_locks(self)->count <= search_state(self)->outer_locks && step->kind != EVENT_UNLOCK;
}

// `rank` is that of the hold that a random policy may want here, or RANKS if none does.
static bool consider(struct thread *self, const struct next_step *step, enum hold_rank rank,
                     bool may_have_woken, struct block *freed) {
    uint64_t key = edge_key(self, step);
    struct edge *edge = find_edge(key);
    if (!edge)
        return false;
    struct hold_request hold = {step, {.rank = rank}, .edge = key, .visit = ++edge->visits};
    if (has_overtaken(self, step))
        return hold_overtaker(self, edge, &hold, freed);
    if (rank == RANK_PRIORITY)
        maybe_demote(self, hold.visit);
    if (!is_affordable(self, edge, *site_marks(step->site) & SITE_PLANNED))
        return false;
    bool takes_visit = !search->visit_odds || beats_odds(draw(self), search->visit_odds);
    const struct plan_rule *rule = takes_visit ? find_rule(step->site, key, hold.visit) : NULL;
    if (rule && rule->overtaker) {
        hold_until_overtaken(self, edge, &hold, rule - search->rules);
        return false;
    }
    if (rule)
        hold.goal = (struct hold_goal){RANK_RULE, .sub_rank = rule->rank};
    else if (rank == RANK_PRIORITY && is_outranked(self, may_have_woken))
        hold.goal.sub_rank = ~priority_of(self);
    else if (rank != RANK_RANDOM_SITE || !takes_visit)
        return false;
    return hold_until_freed(self, edge, &hold, freed);
}

static bool is_synchronisation(const struct next_step *step) {
    return step->is_atomic ||
           (step->kind != EVENT_READ && step->kind != EVENT_WRITE && step->kind != EVENT_USE);
}

static bool may_wake_a_thread(enum event_kind kind) {
    return kind == EVENT_POST || kind == EVENT_SIGNAL || kind == EVENT_RELEASE;
}

static bool may_die(const struct thread *self, uintptr_t address) {
    return !heap.size || heap_holds(address) || loans_lender(self, address);
}

// In a program with no data race, all schedules differ only in where threads stand between their
// synchronisation steps: just before one, or just after one and before the heap is used.
static enum hold_rank random_policy_at(struct thread *self, const struct next_step *step) {
    struct search_state *state = search_state(self);
    bool is_sync = is_synchronisation(step);
    // A thread that is held on its way to an unlock only keeps the others out for longer.
    if (step->kind == EVENT_UNLOCK || step->kind == EVENT_WAIT ||
        (!is_sync &&
         ((held_locks(self)->count && !state->has_unlocked) || !may_die(self, step->address))))
        return RANKS;
    bool is_next = state->holds_next;
    state->holds_next = false;
    if (search->change_odds)
        return is_sync || is_next ? RANK_PRIORITY : RANKS;
    return (is_sync ? beats_odds(scramble(step->site, 0), search->site_odds) : is_next)
               ? RANK_RANDOM_SITE
               : RANKS;
}

static void begin_region(struct search_state *state, site_id site, bool has_unlocked) {
    state->previous = site;
    state->region++;
    state->has_unlocked = has_unlocked;
}

bool search_passes_atomic(struct thread *self, site_id site) {
    if (search->change_odds || !(*site_marks(site) & SITE_SYNCHRONISES) ||
        (search->site_odds && (beats_odds(scramble(site, 0), search->site_odds) ||
                               beats_odds(scramble(site, 1), search->site_odds))))
        return false;
    begin_region(search_state(self), site, false);
    return true;
}

static void pass_synchronisation(struct thread *self, const struct next_step *step) {
    struct search_state *state = search_state(self);
    begin_region(state, step->site, step->kind == EVENT_UNLOCK);
    if (!(*site_marks(step->site) & SITE_SYNCHRONISES)) {
        *site_marks(step->site) |= SITE_SYNCHRONISES;
        buffer_count(COUNTER_SYNC_SITES);
    }
    if (search->change_odds)
        state->holds_next |= may_wake_a_thread(step->kind);
    else
        state->holds_next = beats_odds(scramble(step->site, 1), search->site_odds);
}

// Threads that are still held get the time to go on, now that the exit has freed what it frees.
static void hold_at_exit(struct thread *self, const struct next_step *step) {
    struct hold_request hold = {step,
                                {RANK_EXIT_IN_SEARCH, hold_is_alone, .subject = (uintptr_t)self},
                                .limits = limits_after(UINT16_MAX)};
    hold.limits.busy = BUSY_AT_EXIT;
    holds_end_all();
    hold_thread(self, &hold);
}

bool search_before(struct thread *self, const struct next_step *step, struct block *freed) {
    if (step->kind == EVENT_END)
        hold_at_exit(self, step);
    if (step->kind == EVENT_END || step->kind == EVENT_REUSE)
        return false;
    bool follows_waking = search_state(self)->holds_next;
    enum hold_rank rank = random_policy_at(self, step);
    // A wait on a condition is two steps at one site, and one hold is enough for both.
    bool is_planned = *site_marks(step->site) & SITE_PLANNED &&
                      !(step->kind == EVENT_UNLOCK && step->site == search_state(self)->previous);
    bool is_freed = (is_planned || rank != RANKS || has_overtaken(self, step)) &&
                    consider(self, step, rank, follows_waking, freed);
    if (is_planned && held_threads)
        note_overtaking(self, step->site);
    if (is_synchronisation(step) && step->kind != EVENT_FREE)
        pass_synchronisation(self, step);
    return is_freed;
}

bool search_freed(struct thread *self, const struct block *block) {
    if (!process.threaded)
        return false;
    count_free(++search_state(self)->frees);
    if (self->is_light)
        sites_reach(hash_mix(block->alloc_site, block->free_site) +
                    (block->alloc_thread != self->id));
    bool is_awaited = holds_are_on(block);
    if (block->kind == BLOCK_POOL_CHUNK || (is_awaited && block->kind != BLOCK_FRESH))
        reusable_track_free(block);
    return is_awaited && (block->kind == BLOCK_REUSABLE || block->kind == BLOCK_MAPPING);
}
