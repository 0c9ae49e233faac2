// Frames, locks and objects whose lives end: the predictor finds just what the oracle finds.
#include "fixture.h"
#include "predict/filter/filter.h"

enum { RUNS = 700 };

static unsigned real_pairs[LIFE_KINDS];

static enum life_kind life_for(const struct event *use, uint32_t choice) {
    switch (use->kind) {
    case EVENT_READ:
        return LIFE_OBJECT;
    case EVENT_LOCK:
    case EVENT_READ_LOCK:
        return choice % 2 ? LIFE_MUTEX : LIFE_RWLOCK;
    case EVENT_WAIT:
    case EVENT_SIGNAL:
        return LIFE_CONDITION;
    case EVENT_POST:
    case EVENT_TAKE:
        return LIFE_SEMAPHORE;
    case EVENT_USE:
        return LIFE_BARRIER;
    default:
        return choice % 2 ? LIFE_FRAME : LIFE_LIBRARY;
    }
}

// Turns a free into the end of the block's memory, or of one of the objects that were used in it.
static void replace_free(const GArray *events, struct event *end, uint32_t seed) {
    struct event block = *end;
    end->kind = EVENT_EXPIRE;
    end->value = LIFE_FRAME;
    uint32_t best = 0;
    for (const struct event *use = event_at(events, 0); use < end; use++) {
        uint32_t choice = (seed * 1000 + use->time) * 0x9e3779b1U >> 8;
        if (!(event_fields(use->kind) & FIELD_USES) || !block_holds(&block, use->address) ||
            use->address % WORD_SIZE || use->thread == end->thread || choice < best)
            continue;
        best = choice;
        end->value = life_for(use, choice);
        end->address = life_is_memory(end->value) ? block.address : use->address;
        end->size = life_is_memory(end->value) ? block.size : WORD_SIZE;
    }
}

static GArray *with_other_lives(const GArray *events, uint32_t seed) {
    GArray *changed = g_array_copy((GArray *)events);
    for (unsigned i = 0; i < changed->len; i++)
        if (event_at(changed, i)->kind == EVENT_FREE)
            replace_free(changed, event_at(changed, i), seed);
    return changed;
}

static bool has_pair_with(GHashTable *pairs, const struct event *end) {
    g_autoptr(GList) all = g_hash_table_get_keys(pairs);
    for (const GList *at = all; at; at = at->next)
        if (pair_free(at->data) == end->context)
            return true;
    return false;
}

static char *agrees_with_oracle(const GArray *recorded, uint32_t seed) {
    g_autoptr(GArray) events = with_other_lives(recorded, seed);
    g_autoptr(GHashTable) real = oracle_pairs(events, (struct rules){0});
    g_autoptr(GHashTable) predicted = predicted_pairs(events);
    for (const struct event *end = event_at(events, 0); end < event_at(events, events->len); end++)
        if (end->kind == EVENT_EXPIRE)
            real_pairs[end->value] += has_pair_with(real, end);
    g_autofree char *difference = find_difference(predicted, real);
    g_autofree char *text = difference ? text_of(events) : NULL;
    return difference ? g_strconcat(difference, " in\n", text, NULL) : NULL;
}

static void finds_just_the_oracles_pairs(void **state G_GNUC_UNUSED) {
    check_property_of(program_new_crowded, agrees_with_oracle, RUNS);
    for (int kind = LIFE_FRAME; kind < LIFE_KINDS; kind++)
        assert_true(real_pairs[kind] || kind == LIFE_STACK || kind == LIFE_THREAD_LOCAL);
}

// The filter judges the end of a life as it would the free of the same words.
static GArray *uncleared_in(const GArray *events) {
    struct filter *filter = filter_new(MOST_THREADS);
    for (unsigned i = 0; i < events->len; i++)
        filter_add(filter, event_at(events, i), events->len - i - 1);
    return filter_finish(filter, &(uint64_t){0});
}

static char *filters_as_for_frees(const GArray *recorded, uint32_t seed) {
    g_autoptr(GArray) events = with_other_lives(recorded, seed);
    g_autoptr(GArray) of_lives = uncleared_in(events);
    for (unsigned i = 0; i < events->len; i++)
        if (event_at(events, i)->kind == EVENT_EXPIRE)
            event_at(events, i)->kind = EVENT_FREE;
    g_autoptr(GArray) of_frees = uncleared_in(events);
    return of_lives->len == of_frees->len
               ? NULL
               : g_strdup_printf("%u ends are left, but %u frees", of_lives->len, of_frees->len);
}

static void filter_keeps_them(void **state G_GNUC_UNUSED) {
    check_property_of(program_new_crowded, filters_as_for_frees, RUNS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_just_the_oracles_pairs),
                                       cmocka_unit_test(filter_keeps_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
