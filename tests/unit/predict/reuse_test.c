// Where addresses are reused, the search still finds just what the oracle finds. Origins need no
// schedule, so they are left to traces/reuse.txt.
#include "fixture.h"

enum { RUNS = 600 };

static struct { unsigned traces, own_blocks, gaps, outranked; } seen;

// A pointer names one block: of those that a use pairs with, the earliest. Contexts are times.
static gboolean is_outranked(void *pair, void *value G_GNUC_UNUSED, void *pairs) {
    for (uint32_t free = 1; free < pair_free(pair); free++)
        if (g_hash_table_contains(pairs, pair_of(pair_use(pair), free)))
            return true;
    return false;
}

static void count_pair(void *pair, void *value G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
    ++*(pair_free(pair) < pair_use(pair) ? &seen.gaps : &seen.own_blocks);
}

static char *agrees_with_oracle(const GArray *events, uint32_t seed G_GNUC_UNUSED) {
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){0});
    g_autoptr(GHashTable) predicted = pairs_in_scope(events, 1);
    seen.traces++;
    seen.outranked += g_hash_table_foreach_remove(real, is_outranked, real);
    g_hash_table_foreach(real, count_pair, NULL);
    return find_difference(predicted, real);
}

static void finds_just_the_oracles_pairs(void **state G_GNUC_UNUSED) {
    check_property_of(program_new_reusing, agrees_with_oracle, RUNS);
    print_message("%u traces; %u uses pair with their own block, %u through a gap; %u outranked\n",
                  seen.traces, seen.own_blocks, seen.gaps, seen.outranked);
    assert_true(seen.traces > RUNS * 9 / 10);
    assert_true(seen.own_blocks > RUNS / 2 && seen.gaps > RUNS / 5 && seen.outranked > RUNS / 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_just_the_oracles_pairs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
