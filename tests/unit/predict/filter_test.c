// The path of a long trace that was recorded without --exact: summaries, the streaming filter, and
// the scopes around its suspects.
#include "fixture.h"
#include "predict/filter/filter.h"
#include "summarise.h"

static struct { unsigned kept, cleared, real, found; } seen;

static int forget_counts(void **state G_GNUC_UNUSED) {
    memset(&seen, 0, sizeof seen);
    return 0;
}

static GArray *suspects_in(const GArray *events) {
    struct filter *filter = filter_new(MOST_THREADS);
    for (unsigned i = 0; i < events->len; i++) {
        filter_add(filter, event_at(events, i), events->len - i - 1);
        seen.cleared += event_at(events, i)->kind == EVENT_FREE;
    }
    uint64_t candidates;
    GArray *suspects = filter_finish(filter, &candidates);
    seen.kept += suspects->len;
    seen.cleared -= suspects->len;
    return suspects;
}

static bool is_cold(const struct event *event) {
    return (event->kind == EVENT_READ || event->kind == EVENT_WRITE) && !(event->flags & FLAG_SPAN);
}

static bool is_lock(const struct event *event) {
    return event->kind == EVENT_LOCK || event->kind == EVENT_READ_LOCK;
}

// Besides cold accesses, the filter judges each thread's last use of a word, and its last locking.
static bool is_candidate(const GArray *events, uint32_t context) {
    const struct event *use = NULL;
    for (unsigned i = 0; i < events->len; i++) {
        const struct event *event = event_at(events, i);
        if (event->context == context)
            use = event;
        else if (use && !is_cold(use) && !is_cold(event) && is_lock(use) <= is_lock(event) &&
                 event->thread == use->thread &&
                 event->address / WORD_SIZE == use->address / WORD_SIZE)
            return false;
    }
    return true;
}

static bool is_suspected(const GArray *suspects, const void *pair) {
    for (unsigned i = 0; i < suspects->len; i++)
        if (site_context(g_array_index(suspects, struct uncleared_free, i).free_site) ==
            pair_free(pair))
            return true;
    return false;
}

static char *keeps_real_frees(const GArray *events, uint32_t seed G_GNUC_UNUSED) {
    g_autoptr(GArray) run = spell_out_summaries(events);
    if (run->len > MOST_EVENTS)
        return NULL;
    g_autoptr(GHashTable) real = oracle_pairs(run, (struct rules){.keeps_reads_from = true});
    g_autoptr(GArray) suspects = suspects_in(events);
    g_autoptr(GList) pairs = g_hash_table_get_keys(real);
    seen.real += g_hash_table_size(real);
    for (const GList *at = pairs; at; at = at->next)
        if (pair_use(at->data) < pair_free(at->data) && is_candidate(events, pair_use(at->data)) &&
            !is_suspected(suspects, at->data)) {
            g_autofree char *text = text_of(events);
            return g_strdup_printf("the filter clears the use at %u and the free at %u in\n%s",
                                   pair_use(at->data), pair_free(at->data), text);
        }
    return NULL;
}

static char *keeps_real_frees_of_hot_code(const GArray *events, uint32_t seed) {
    g_autoptr(GArray) summarised = summarise_events(events, seed);
    return keeps_real_frees(summarised, seed);
}

static void check_filter(struct program (*write)(GRand *), property *holds, unsigned runs) {
    check_property_of(write, holds, runs);
    print_message("%u frees kept, %u cleared; %u real pairs\n", seen.kept, seen.cleared, seen.real);
    assert_true(seen.real > runs / 4 && seen.cleared > runs / 4);
}

static void filter_clears_no_real_free(void **state G_GNUC_UNUSED) {
    check_filter(program_new, keeps_real_frees, 5000);
}

static void filter_clears_no_real_free_of_hot_code(void **state G_GNUC_UNUSED) {
    check_filter(program_new, keeps_real_frees_of_hot_code, 5000);
}

// The filter is told of gaps apart from the events, so only a use's own block counts here.
static void filter_clears_no_real_free_of_reused_memory(void **state G_GNUC_UNUSED) {
    check_filter(program_new_reusing, keeps_real_frees, 2000);
}

static char *stays_within(GHashTable *found, GHashTable *real, const GArray *events) {
    seen.real += g_hash_table_size(real);
    seen.found += g_hash_table_size(found);
    g_autofree char *stray = find_stray(found, real, "no schedule has");
    g_autofree char *text = text_of(events);
    return stray ? g_strdup_printf("%s in\n%s", stray, text) : NULL;
}

static char *summaries_add_nothing(const GArray *events, uint32_t seed) {
    g_autoptr(GArray) summarised = summarise_events(events, seed);
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){.knows_all = true});
    g_autoptr(GHashTable) found = predicted_pairs(summarised);
    return stays_within(found, real, summarised);
}

static void summaries_only_add_order(void **state G_GNUC_UNUSED) {
    check_property(summaries_add_nothing, 1000);
    print_message("%u of %u real pairs found\n", seen.found, seen.real);
    assert_true(seen.found > 300);
}

// A scope may not know the values that it starts with, so it can miss what needs other reads-from
// edges.
static char *scope_agrees(const GArray *events, uint32_t seed) {
    uint32_t start = 2 + seed % 16;
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){.first_time = start});
    g_autoptr(GHashTable) pinned = oracle_pairs(events, (struct rules){true, .first_time = start});
    g_autoptr(GHashTable) found = pairs_in_scope(events, start);
    g_autofree char *complaint = g_strdup_printf("a scope from %u misses", start);
    return stays_within(found, real, events) ?: find_stray(pinned, found, complaint);
}

static char *summarised_scope_adds_nothing(const GArray *events, uint32_t seed) {
    g_autoptr(GArray) summarised = summarise_events(events, seed);
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){.knows_all = true});
    g_autoptr(GHashTable) found = pairs_in_scope(summarised, 2 + seed % 16);
    return stays_within(found, real, summarised);
}

static void scope_continues_the_recorded_run(void **state G_GNUC_UNUSED) {
    check_property(scope_agrees, 1000);
    assert_true(seen.found > 300);
}

static char *scope_adds_nothing(const GArray *events, uint32_t seed) {
    uint32_t start = 2 + seed % 32;
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){.first_time = start});
    g_autoptr(GHashTable) found = pairs_in_scope(events, start);
    return stays_within(found, real, events);
}

static void scope_of_reused_memory_adds_nothing(void **state G_GNUC_UNUSED) {
    check_property_of(program_new_reusing, scope_adds_nothing, 200);
    assert_true(seen.found > 100);
}

static void scope_of_hot_code_adds_nothing(void **state G_GNUC_UNUSED) {
    check_property(summarised_scope_adds_nothing, 1000);
    assert_true(seen.found > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(filter_clears_no_real_free, forget_counts),
        cmocka_unit_test_setup(filter_clears_no_real_free_of_hot_code, forget_counts),
        cmocka_unit_test_setup(filter_clears_no_real_free_of_reused_memory, forget_counts),
        cmocka_unit_test_setup(scope_of_reused_memory_adds_nothing, forget_counts),
        cmocka_unit_test_setup(summaries_only_add_order, forget_counts),
        cmocka_unit_test_setup(scope_continues_the_recorded_run, forget_counts),
        cmocka_unit_test_setup(scope_of_hot_code_adds_nothing, forget_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
