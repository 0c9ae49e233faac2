// Long runs and many threads: the streaming filter's memory follows what is live, what it forgets
// only makes it refute less, and the short cuts for crowds keep the order exact.
#include "fixture.h"
#include "predict/filter/filter.h"
#include "predict/filter/releases.h"
#include "predict/model/model.h"

#include <malloc.h>

enum { THREADS = 64, BLOCK = 0x10000, KEY = 0x20000, FIRST_FRESH = 0x1000000, SLACK = 1 << 20 };

struct feed {
    struct filter *filter;
    uint32_t time;
};

static void add(struct feed *feed, uint32_t thread, enum event_kind kind, uint64_t address,
                uint64_t value) {
    bool is_access = kind == EVENT_READ || kind == EVENT_WRITE;
    filter_add(feed->filter,
               &(struct event){kind, is_access ? FLAG_SPAN : 0, .time = ++feed->time, thread,
                               address, WORD_SIZE, value},
               0);
}

static unsigned suspects_after_free(struct feed *feed) {
    add(feed, 0, EVENT_FREE, BLOCK, 0);
    uint64_t candidates;
    g_autoptr(GArray) suspects = filter_finish(feed->filter, &candidates);
    return suspects->len;
}

typedef void round_maker(struct feed *feed, uint32_t round);

static void release_and_acquire(struct feed *feed, uint32_t round) {
    add(feed, 2, EVENT_RELEASE, KEY, round + 1);
    add(feed, 3, EVENT_ACQUIRE, KEY, round + 1);
}

static void release_a_fresh_address(struct feed *feed, uint32_t round) {
    add(feed, 2, EVENT_RELEASE, FIRST_FRESH + (uint64_t)round * 1024, 0);
}

static void take_turns_at_a_word(struct feed *feed, uint32_t round) {
    add(feed, round % THREADS, EVENT_READ, KEY, 0);
}

static void make_rounds(struct feed *feed, round_maker *make, uint32_t first, uint32_t count) {
    for (uint32_t round = first; round < first + count; round++)
        make(feed, round);
}

static size_t allocated(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void memory_levels_off(void **make) {
    enum { ROUNDS = 8 * RELEASES_KEPT };
    if (!allocated())
        skip(); // a sanitizer has replaced the allocator
    struct feed feed = {filter_new(THREADS), 0};
    make_rounds(&feed, *make, 0, ROUNDS);
    size_t before = allocated();
    make_rounds(&feed, *make, ROUNDS, ROUNDS);
    assert_in_range(allocated(), 0, before + SLACK);
    assert_int_equal(suspects_after_free(&feed), 0);
}

static unsigned suspects_across(round_maker *make, uint32_t rounds) {
    struct feed feed = {filter_new(THREADS), 0};
    add(&feed, 1, EVENT_READ, BLOCK, 0);
    add(&feed, 1, EVENT_RELEASE, KEY, 0);
    make_rounds(&feed, make, 0, rounds);
    add(&feed, 0, EVENT_ACQUIRE, KEY, 0);
    return suspects_after_free(&feed);
}

static void finished_edges_push_out_no_open_one(void **state G_GNUC_UNUSED) {
    assert_int_equal(suspects_across(release_and_acquire, 2 * RELEASES_KEPT), 0);
}

static void a_forgotten_release_leaves_a_suspect(void **state G_GNUC_UNUSED) {
    assert_int_equal(suspects_across(release_a_fresh_address, RELEASES_KEPT - 1), 0);
    assert_int_equal(suspects_across(release_a_fresh_address, RELEASES_KEPT), 1);
}

// Each thread reads the block and then arrives at a barrier, but one reads it again afterwards.
static void each_thread_of_a_crowd_is_judged(void **state G_GNUC_UNUSED) {
    for (uint32_t late = 0; late < THREADS; late++) {
        struct feed feed = {filter_new(THREADS), 0};
        for (uint32_t i = 0; i < THREADS; i++) {
            add(&feed, i * 27 % THREADS, EVENT_READ, BLOCK, 0);
            add(&feed, i * 27 % THREADS, EVENT_RELEASE, KEY, 0);
        }
        add(&feed, late, EVENT_READ, BLOCK, 0);
        add(&feed, 0, EVENT_ACQUIRE, KEY, 0);
        assert_int_equal(suspects_after_free(&feed), late != 0);
    }
}

// Each thread reads a pointer and its block under the lock. T0 clears the pointer there.
static void a_write_meets_each_read_of_a_crowd(void **state G_GNUC_UNUSED) {
    enum { POINTER = 0x30000, USERS = THREADS };
    struct feed feed = {filter_new(THREADS), 0};
    for (uint32_t i = 0; i < 2 * USERS; i++) {
        add(&feed, i % USERS, EVENT_LOCK, KEY, 0);
        add(&feed, i % USERS, EVENT_READ, POINTER, 0);
        add(&feed, i % USERS, EVENT_READ, BLOCK, 0);
        add(&feed, i % USERS, EVENT_UNLOCK, KEY, 0);
        if (i == USERS - 1)
            add(&feed, 0, EVENT_WRITE, POINTER, 0);
    }
    add(&feed, 0, EVENT_LOCK, KEY, 0);
    add(&feed, 0, EVENT_WRITE, POINTER, 0);
    add(&feed, 0, EVENT_UNLOCK, KEY, 0);
    assert_int_equal(suspects_after_free(&feed), 0);
}

// Threads that pass a value round make a new clock at every step.
static void old_clocks_share_one_budget(void **state G_GNUC_UNUSED) {
    struct order *order = order_new(THREADS, true);
    size_t budget = order->most_parts;
    for (uint32_t position = 2; position < budget; position++)
        order_add(order, position % THREADS, position, (position - 1) % THREADS, position - 1);
    assert_in_range(order->clocks.parts, 1, budget + budget / 2);
    assert_true(order_reach(order, 0, 1) >= budget - 2 * (size_t)THREADS);
    order_free(order);
}

static void old_sections_are_forgotten(void **state G_GNUC_UNUSED) {
    enum { SECTIONS = 1000, APART = 1 << 20 };
    struct order *order = order_new(1, true);
    struct lock_history *lock = lock_history_new();
    for (uint32_t i = 1; i <= SECTIONS; i++) {
        order_lock(order, lock, 0, i * APART, false);
        order_unlock(order, lock, 0, i * APART + 1);
    }
    assert_null(lock_history_find(lock, 0, SECTIONS / 2 * APART));
    assert_non_null(lock_history_find(lock, 0, (SECTIONS - 30) * APART));
    lock_history_release(lock);
    order_free(order);
}

// T0 is both the lock's first user and its last before the long pause.
static void old_users_are_forgotten(void **state G_GNUC_UNUSED) {
    enum { USERS = 256, MUCH_LATER = 1 << 30 };
    struct order *order = order_new(USERS + 1, true);
    struct lock_history *lock = lock_history_new();
    for (uint32_t i = 0; i <= USERS; i++) {
        order_lock(order, lock, i % USERS, 2 * i + 1, false);
        order_unlock(order, lock, i % USERS, 2 * i + 2);
    }
    assert_non_null(lock_history_find(lock, 0, 1));
    order_lock(order, lock, USERS, MUCH_LATER, false);
    assert_null(lock_history_find(lock, 0, 1));
    assert_non_null(lock_history_find(lock, 1, 3));
    assert_non_null(order_held(order, USERS, lock));
    lock_history_release(lock);
    order_free(order);
}

// T21 follows the readers of p and of q. T22 then follows as many threads, but not p's reader.
static void one_barrier_lends_no_order_to_the_next(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) text = g_string_new("process exact\n");
    for (int thread = 1; thread <= 22; thread++)
        g_string_append_printf(text, "T0 create T%d\n", thread);
    g_string_append(text, "T20 read p\nT20 read q\nT20 release first\n");
    for (int thread = 1; thread < 20; thread++)
        g_string_append_printf(text, "T%d release first\nT%d release second\n", thread, thread);
    g_string_append(text, "T21 acquire first\nT21 free q\nT22 acquire second\nT22 free p\n");
    struct trace *trace = parse(text->str);
    g_autoptr(GPtrArray) analyses = predict_trace(trace, &PATIENT, NULL);
    const GPtrArray *predictions = ((struct analysis *)analyses->pdata[0])->predictions;
    assert_int_equal(predictions->len, 1);
    assert_int_equal(((struct prediction *)predictions->pdata[0])->free.thread, 22);
    assert_int_equal(((struct analysis *)analyses->pdata[0])->undecided, 0);
    trace_close(trace);
}

// Each thread reads the block in a section that it has told T0 about before the read.
static void the_rule_for_locks_covers_a_crowd(void **state G_GNUC_UNUSED) {
    enum { CROWD = 1000, FLAGS = 0x30000 };
    struct feed feed = {filter_new(CROWD), 0};
    for (uint32_t thread = 1; thread < CROWD; thread++) {
        add(&feed, thread, EVENT_LOCK, KEY, 0);
        add(&feed, thread, EVENT_WRITE, FLAGS + thread * WORD_SIZE, 0);
        add(&feed, thread, EVENT_READ, BLOCK, 0);
        add(&feed, thread, EVENT_UNLOCK, KEY, 0);
    }
    add(&feed, 0, EVENT_LOCK, KEY, 0);
    for (uint32_t thread = 1; thread < CROWD; thread++)
        add(&feed, 0, EVENT_READ, FLAGS + thread * WORD_SIZE, 0);
    add(&feed, 0, EVENT_UNLOCK, KEY, 0);
    assert_int_equal(suspects_after_free(&feed), 0);
}

// As in a striped table, the locks are released in the order in which they were taken.
static void nested_locks_take_memory_in_step(void **state G_GNUC_UNUSED) {
    enum { LOCKS = 2000, BYTES_FOR_A_LOCK = 2000 };
    g_autoptr(GString) text = g_string_new("T0 create T1\n");
    for (int i = 0; i < 4 * LOCKS; i++)
        g_string_append_printf(text, "T%d %s m+%d\n", i / LOCKS / 2,
                               i / LOCKS % 2 ? "unlock" : "lock", i % LOCKS * WORD_SIZE);
    struct trace *trace = parse(text->str);
    size_t before = allocated();
    struct model *model = model_load(trace->processes->pdata[0],
                                     &(struct model_scope){1, .last_time = MAX_TIME}, NULL);
    assert_in_range(allocated(), 0, before + (size_t)LOCKS * BYTES_FOR_A_LOCK);
    int held = 0;
    for (uint32_t node = 0; node < model->node_count; node++) {
        FOR_EACH_OP (op, model, node)
            held += (op->kind == OP_LOCK) - (op->kind == OP_UNLOCK);
        int listed = 0;
        FOR_EACH_HELD (hold, model, node)
            listed++;
        assert_int_equal(listed, model->nodes[node].kind == EVENT_BEGIN ? 0 : held);
    }
    model_free(model);
    trace_close(trace);
}

#define LEVELS_OFF(make)                                                                           \
    { #make, memory_levels_off, .initial_state = make }

int main(void) {
    const struct CMUnitTest tests[] = {LEVELS_OFF(release_and_acquire),
                                       LEVELS_OFF(release_a_fresh_address),
                                       LEVELS_OFF(take_turns_at_a_word),
                                       cmocka_unit_test(finished_edges_push_out_no_open_one),
                                       cmocka_unit_test(a_forgotten_release_leaves_a_suspect),
                                       cmocka_unit_test(each_thread_of_a_crowd_is_judged),
                                       cmocka_unit_test(a_write_meets_each_read_of_a_crowd),
                                       cmocka_unit_test(the_rule_for_locks_covers_a_crowd),
                                       cmocka_unit_test(nested_locks_take_memory_in_step),
                                       cmocka_unit_test(old_clocks_share_one_budget),
                                       cmocka_unit_test(old_sections_are_forgotten),
                                       cmocka_unit_test(old_users_are_forgotten),
                                       cmocka_unit_test(one_barrier_lends_no_order_to_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
