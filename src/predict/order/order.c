#include "predict/order/order.h"

#include "predict/containers/thread_table.h"

enum {
    // The rule for locks looks at the thread that an edge comes from, and at this many of the
    // lock's latest users. It then costs the same with any number of threads.
    USERS_SCANNED = 256,
    // What one lock adds to a clock is checked against this many of the thread's other locks.
    LOCKS_SCANNED = 64,
    FEWEST_INDEXED = 8, // users of one lock

    // When the order forgets:
    CLOCKS_KEPT = 1 << 16,   // for each thread
    PARTS_KEPT = 1 << 21,    // of all threads' clocks together
    SECTIONS_KEPT = 1 << 14, // for each thread and lock
    HORIZON = 1 << 25,       // in positions: older sections go sooner
    FEWEST_KEPT = 16,        // clocks or sections of one thread
};

struct past_clock {
    uint32_t position; // from which it holds
    struct clock *clock;
};

struct lock_user {
    uint32_t thread;
    uint32_t held; // its place among the thread's held locks + 1; 0 if it does not hold the lock
    // Most questions are about the last section, which is copied here to spare the cache. Its times
    // are 0 until there is one.
    struct section last;
    GArray *sections;
    GList link;
};

struct indexed_user {
    uint32_t thread;
    struct lock_user *user;
};

struct lock_history {
    unsigned references;
    GQueue users;                // once there are many, the last to have locked comes first
    struct thread_table index;   // of struct indexed_user; empty while there are few
    struct lock_user *recent[2]; // the last two to have locked, or NULL
};

struct order *order_new(uint32_t threads, bool forgets) {
    struct order *order = NEW(struct order, {0}, forgets ? PARTS_KEPT : SIZE_MAX, threads, forgets,
                              g_new0(struct order_thread, threads));
    while (threads > (uint64_t)CLOCK_WIDTH << order->clocks.height * CLOCK_BITS)
        order->clocks.height++;
    return order;
}

static void drop_clocks(struct order *order, GArray *past, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        clock_release(&order->clocks, g_array_index(past, struct past_clock, i).clock);
    g_array_remove_range(past, 0, count);
}

void order_free(struct order *order) {
    for (struct order_thread *thread = order->threads;
         thread < order->threads + order->thread_count; thread++) {
        if (thread->past) {
            drop_clocks(order, thread->past, thread->past->len);
            g_array_unref(thread->past);
        }
        FOR_EACH_IN (struct held, held, thread->held)
            lock_history_release(held->history);
        g_clear_pointer(&thread->held, g_array_unref);
    }
    assert(!order->clocks.parts);
    g_free(order->threads);
    g_free(order);
}

// The last element that starts at or before a position, which is each one's first member; NULL if
// there is none. Most questions are about the recent past, so the search starts from the end.
static inline const void *latest_by(const GArray *array, size_t size, uint32_t position) {
#define START(index) (*(const uint32_t *)(array->data + (index)*size))
    size_t high = length_of(array), low = high;
    for (size_t stride = 1; low && START(low - 1) > position; stride *= 2) {
        high = low - 1;
        low = low > stride ? low - stride : 0;
    }
    SKIP_WHILE(low, high, START(middle) <= position);
    return low ? array->data + (low - 1) * size : NULL;
#undef START
}

static struct clock *clock_at(const struct order *order, uint32_t thread, uint32_t position) {
    const struct past_clock *past = latest_by(order->threads[thread].past, sizeof *past, position);
    return past ? past->clock : NULL;
}

uint32_t order_reach_at(const struct order *order, uint32_t thread, uint32_t position,
                        uint32_t other) {
    return thread == other
               ? position
               : clock_get(clock_at(order, thread, position), order->clocks.height, other);
}

void order_raise(const struct order *order, uint32_t thread, uint32_t position,
                 uint32_t *positions) {
    clock_raise(clock_at(order, thread, position), order->clocks.height, positions);
    positions[thread] = MAX(positions[thread], position);
}

static void forget_clocks(struct order *order) {
    for (uint32_t thread = 0; thread < order->thread_count; thread++) {
        GArray *past = order->threads[thread].past;
        if (past && past->len >= 2 * FEWEST_KEPT)
            drop_clocks(order, past, past->len / 2);
    }
    order->most_parts = MAX(PARTS_KEPT, order->clocks.parts + PARTS_KEPT / 2);
}

// Takes over the reference.
static void set_clock(struct order *order, uint32_t thread, uint32_t position,
                      struct clock *clock) {
    struct order_thread *state = &order->threads[thread];
    if (order->clocks.parts > order->most_parts)
        forget_clocks(order);
    state->clock = clock;
    GArray *past = state->past = state->past ?: ARRAY_OF(struct past_clock);
    if (past->len && g_array_index(past, struct past_clock, past->len - 1).position >= position) {
        struct past_clock *last = &g_array_index(past, struct past_clock, past->len - 1);
        clock_release(&order->clocks, last->clock);
        last->clock = state->clock;
        return;
    }
    if (order->forgets && past->len == 2 * CLOCKS_KEPT)
        drop_clocks(order, past, CLOCKS_KEPT);
    g_array_append_val(past, ((struct past_clock){position, state->clock}));
}

static void follow(struct order *order, uint32_t thread, uint32_t position, uint32_t other,
                   uint32_t earlier, bool is_outside_sections) {
    order->threads[thread].may_reach_into_section |=
        !is_outside_sections || order->threads[other].may_reach_into_section;
    set_clock(order, thread, position,
              clock_join(&order->clocks, order->threads[thread].clock,
                         clock_at(order, other, earlier), other, earlier));
}

static const struct section *section_at(const struct lock_user *user, uint32_t position) {
    const struct section *section = position >= user->last.lock
                                        ? &user->last
                                        : latest_by(user->sections, sizeof *section, position);
    return section && position < section->unlock ? section : NULL;
}

static struct lock_user *find_user(const struct lock_history *history, uint32_t thread) {
    for (size_t i = 0; i < G_N_ELEMENTS(history->recent); i++)
        if (history->recent[i] && history->recent[i]->thread == thread)
            return history->recent[i];
    if (history->index.count) {
        const struct indexed_user *entry =
            thread_table_find(&history->index, sizeof *entry, thread);
        return entry ? entry->user : NULL;
    }
    for (const GList *at = history->users.head; at; at = at->next)
        if (((struct lock_user *)at->data)->thread == thread)
            return at->data;
    return NULL;
}

// Applies the rule for locks to one held lock and one of its users. Says whether that added an
// edge.
static bool finish_section(struct order *order, const struct held *held,
                           const struct lock_user *user, uint32_t thread, uint32_t position) {
    const struct section *section = section_at(user, order_reach(order, thread, user->thread));
    if (!section || (section->shared && held->shared))
        return false;
    follow(order, thread, position, user->thread, section->unlock, section->is_outermost);
    return true;
}

// The same for the lock's latest users.
static bool finish_sections(struct order *order, const struct held *held, uint32_t thread,
                            uint32_t position) {
    bool changed = false;
    const GList *at =
        order->threads[thread].may_reach_into_section ? held->history->users.head : NULL;
    for (unsigned i = 0; at && i < USERS_SCANNED; i++, at = at->next)
        changed |= finish_section(order, held, at->data, thread, position);
    return changed;
}

// The rule need not be applied to the lock `settled` unless another lock adds an edge.
static void apply_lock_rule(struct order *order, uint32_t thread, uint32_t position,
                            const struct held *settled) {
    for (bool changed = true; changed; settled = NULL) {
        changed = false;
        const GArray *all = order->threads[thread].held;
        unsigned count = length_of(all);
        for (unsigned i = count - MIN(count, LOCKS_SCANNED); i < count; i++) {
            const struct held *held = &g_array_index(all, struct held, i);
            changed |= held != settled && finish_sections(order, held, thread, position);
        }
    }
}

// Most edges come from an exclusive section on a lock that the thread now holds. They are moved to
// the end of that section, where the other thread had applied the rule to the same lock already.
void order_add_slowly(struct order *order, uint32_t thread, uint32_t position, uint32_t other,
                      uint32_t earlier) {
    const struct held *settled = NULL;
    const struct order_thread *source = &order->threads[other];
    bool is_outside = !length_of(source->held) && earlier >= source->last_unlock;
    FOR_EACH_IN (const struct held, held, order->threads[thread].held) {
        const struct section *section = lock_history_find(held->history, other, earlier);
        if (section && !(section->shared && held->shared)) {
            earlier = section->unlock;
            is_outside = section->is_outermost;
            settled = section->shared ? NULL : held;
        }
    }
    follow(order, thread, position, other, earlier, is_outside);
    apply_lock_rule(order, thread, position, settled);
}

void order_gather(struct order *order, struct clock **clock, uint32_t thread, uint32_t position) {
    struct clock *before = *clock;
    *clock =
        clock_join(&order->clocks, before, clock_at(order, thread, position), thread, position);
    clock_release(&order->clocks, before);
}

void order_add_gathered(struct order *order, uint32_t thread, uint32_t position,
                        struct clock *clock) {
    struct clock *joined = clock_join(&order->clocks, order->threads[thread].clock, clock, 0, 0);
    if (joined == order->threads[thread].clock) {
        clock_release(&order->clocks, joined);
        return;
    }
    order->threads[thread].may_reach_into_section = true;
    set_clock(order, thread, position, joined);
    apply_lock_rule(order, thread, position, NULL);
}

struct lock_history *lock_history_new(void) {
    return NEW(struct lock_history, .references = 1);
}

struct lock_history *lock_history_retain(struct lock_history *history) {
    history->references++;
    return history;
}

static void drop_oldest_user(struct lock_history *history) {
    struct lock_user *user = g_queue_pop_tail_link(&history->users)->data;
    history->recent[0] = history->recent[1] = NULL;
    if (history->index.count)
        thread_table_remove(&history->index, sizeof(struct indexed_user), user->thread);
    g_clear_pointer(&user->sections, g_array_unref);
    g_free(user);
}

void lock_history_release(struct lock_history *history) {
    if (!history || --history->references)
        return;
    thread_table_clear(&history->index);
    while (history->users.length)
        drop_oldest_user(history);
    g_free(history);
}

const struct section *lock_history_find(const struct lock_history *history, uint32_t thread,
                                        uint32_t position) {
    const struct lock_user *user = find_user(history, thread);
    return user ? section_at(user, position) : NULL;
}

void lock_history_prefetch_index(const struct lock_history *history, uint32_t thread) {
    if (history->index.count)
        __builtin_prefetch(
            thread_table_guess(&history->index, sizeof(struct indexed_user), thread));
    __builtin_prefetch(history->recent[0]);
    __builtin_prefetch(history->recent[1]);
}

void lock_history_prefetch_user(const struct lock_history *history, uint32_t thread) {
    const struct indexed_user *entry = thread_table_find(&history->index, sizeof *entry, thread);
    if (entry) {
        __builtin_prefetch(entry->user);
        __builtin_prefetch(&entry->user->sections);
    }
}

static void index_user(struct lock_history *history, struct lock_user *user) {
    struct indexed_user *entry = thread_table_add(&history->index, sizeof *entry, user->thread);
    entry->user = user;
}

// Finds or adds the thread's entry, and puts it first unless all users are scanned anyway.
static struct lock_user *promote_user(struct lock_history *history, uint32_t thread) {
    if (!history->index.count && history->users.length == FEWEST_INDEXED)
        for (const GList *at = history->users.head; at; at = at->next)
            index_user(history, at->data);
    struct lock_user *user = find_user(history, thread);
    if (user && history->users.length <= USERS_SCANNED)
        return user;
    if (user) {
        g_queue_unlink(&history->users, &user->link);
    } else {
        user = NEW(struct lock_user, .thread = thread);
        user->link.data = user;
        if (history->index.count)
            index_user(history, user);
    }
    g_queue_push_head_link(&history->users, &user->link);
    return user;
}

static void forget_users(struct lock_history *history, uint32_t now) {
    while (history->users.length > USERS_SCANNED) {
        const struct lock_user *oldest = history->users.tail->data;
        if (oldest->held || now - oldest->last.unlock <= HORIZON)
            return;
        drop_oldest_user(history);
    }
}

struct held *order_held(const struct order *order, uint32_t thread,
                        const struct lock_history *history) {
    const struct lock_user *user = find_user(history, thread);
    return user && user->held
               ? &g_array_index(order->threads[thread].held, struct held, user->held - 1)
               : NULL;
}

// Whether the thread has followed nothing new since it last held the lock exclusively.
static bool has_applied_rule(const struct order *order, const struct lock_user *user) {
    const struct past_clock *past =
        latest_by(order->threads[user->thread].past, sizeof *past, UINT32_MAX);
    return !past || (!user->last.shared && past->position < user->last.unlock);
}

void order_lock(struct order *order, struct lock_history *history, uint32_t thread,
                uint32_t position, bool shared) {
    struct held held = {lock_history_retain(history), position, shared};
    struct lock_user *user = promote_user(history, thread);
    user->held = APPEND(order->threads[thread].held, struct held, history, position, shared)->len;
    history->recent[1] = history->recent[0];
    history->recent[0] = user;
    __builtin_prefetch(user->sections); // for the unlock
    if (order->forgets)
        forget_users(history, position);
    if (!has_applied_rule(order, user) && finish_sections(order, &held, thread, position))
        apply_lock_rule(order, thread, position, NULL);
}

static void forget_sections(GArray *sections, uint32_t now) {
    unsigned half = sections->len / 2;
    if (sections->len % (2 * FEWEST_KEPT) == 0 &&
        (half >= SECTIONS_KEPT ||
         now - g_array_index(sections, struct section, half).unlock > HORIZON))
        g_array_remove_range(sections, 0, half);
}

void order_unlock(struct order *order, struct lock_history *history, uint32_t thread,
                  uint32_t position) {
    GArray *all = order->threads[thread].held;
    struct lock_user *user = find_user(history, thread);
    assert(user && user->held);
    struct held *held = &g_array_index(all, struct held, user->held - 1);
    assert(held->since <= position);
    if (order->forgets && user->sections)
        forget_sections(user->sections, position);
    user->last = (struct section){held->since, position, held->shared, all->len == 1};
    user->sections = user->sections ?: ARRAY_OF(struct section);
    g_array_append_val(user->sections, user->last);
    order->threads[thread].last_unlock = position;
    if (user->held < all->len) {
        *held = g_array_index(all, struct held, all->len - 1);
        find_user(held->history, thread)->held = user->held;
    }
    user->held = 0;
    g_array_set_size(all, all->len - 1);
    lock_history_release(history);
}
