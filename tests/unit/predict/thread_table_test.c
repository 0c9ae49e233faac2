// The table of threads, against a plain array.
#include "fixture.h"
#include "predict/containers/thread_table.h"

enum { THREADS = 40, CHANGES = 4000 };

struct entry {
    uint32_t thread, value;
};

static void assert_holds(const struct thread_table *table, const uint32_t *values) {
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        const struct entry *entry = thread_table_find(table, sizeof *entry, thread);
        assert_int_equal(entry != NULL, values[thread] != 0);
        assert_int_equal(entry ? entry->value : 0, values[thread]);
    }
}

// The table drifts between empty and full, so that it has every number of gaps.
static void it_finds_what_was_added_and_not_removed(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct thread_table table = {0};
    uint32_t values[THREADS] = {0};
    for (uint32_t change = 1; change <= CHANGES; change++) {
        uint32_t thread = g_rand_int(random) % THREADS;
        bool is_filling = change / (CHANGES / 10) % 2;
        if (is_filling && !values[thread]) {
            struct entry *entry = thread_table_add(&table, sizeof *entry, thread);
            assert_int_equal(entry->value, 0);
            entry->value = values[thread] = change;
        } else if (!is_filling && values[thread]) {
            thread_table_remove(&table, sizeof(struct entry), thread);
            values[thread] = 0;
        }
        assert_holds(&table, values);
    }
    thread_table_clear(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_finds_what_was_added_and_not_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
