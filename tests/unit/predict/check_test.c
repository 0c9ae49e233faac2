// For each rule, the checker passes a schedule that keeps it and rejects one that breaks it.
#include "fixture.h"
#include "predict/search/check.h"

struct example {
    const char *rule;
    const char *text;       // one line for each letter from 'a', after T0 has created T1
    const char *good, *bad; // schedules, as those letters; each is followed by the free and the use
};

static const struct example EXAMPLES[] = {
    {"program order", "T0 write x = 1;T0 write x = 2;T1 write x = 3", "abc", "bac"},
    {"no step twice", "T0 write x = 1;T1 write x = 2", "ab", "aab"},
    {"the use is next", "T0 write x = 1;T1 write x = 2", "ba", "a"},
    {"value", "T0 write x = 1;T1 read x = 1;T0 write x = 2;T0 write x = 1", "acdb", "acbd"},
    {"initial value", "T1 read x = 0;T0 write x = 1;T0 write x = 0", "bca", "bac"},
    {"no value", "T0 write x = 1;T1 read x;T0 write x = 1", "abc", "acb"},
    {"exclusion", "T0 lock m;T0 unlock m;T1 lock m;T1 unlock m", "cdab", "acbd"},
    {"reader and writer", "T0 rdlock m;T0 unlock m;T1 lock m;T1 unlock m", "cdab", "acbd"},
    {"writer and reader", "T0 lock m;T0 unlock m;T1 rdlock m;T1 unlock m", "cdab", "acbd"},
    {"failed try", "T0 lock m;T1 busy m;T0 unlock m", "abc", "acb"},
    {"wake", "T1 wait c;T0 signal c;T1 wake c", "abc", "bac"},
    {"take", "T0 post s;T1 take s", "ab", "ba"},
    {"acquire", "T0 release c;T1 acquire c", "ab", "ba"},
    {"another freed block", "T1 read q;T0 free q", "ab", "ba"},
    {"span", "T1 read x = 0 span;T1 post s;T1 summary x last-access 3;T0 write x = 1", "abcd",
     "adbc"},
};

// The letters' contexts are their codes.
enum { FREE = 'y', USE = 'z' };

// Each step brings along the nodes before it that the loader added.
static void add_step(GArray *schedule, const struct model *model, uint32_t node, bool *is_added) {
    uint32_t earlier = model->nodes[node].previous;
    if (earlier != NONE && !model->nodes[earlier].site && !is_added[earlier])
        add_step(schedule, model, earlier, is_added);
    is_added[node] = true;
    g_array_append_val(schedule, node);
}

static uint32_t node_of(const struct model *model, char letter) {
    for (uint32_t node = 0; node < model->node_count; node++)
        if (site_context(model->nodes[node].site) == (uint32_t)letter)
            return node;
    fail_msg("the model has no step %c", letter);
    return NONE;
}

static bool passes(const char *steps, const char *letters) {
    g_autoptr(GString) text = g_string_new("T0 create T1 @0\n");
    g_auto(GStrv) lines = g_strsplit(steps, ";", -1);
    for (unsigned i = 0; lines[i]; i++)
        g_string_append_printf(text, "%s @%u\n", lines[i], ('a' + i) << 16);
    g_string_append_printf(text, "T1 read p @%u\nT0 free p @%u\n", USE << 16, FREE << 16);
    struct trace *trace = parse(text->str);
    struct model_scope scope = {.first_time = 1, .last_time = MAX_TIME};
    struct model *model = model_load(trace->processes->pdata[0], &scope, NULL);
    g_autofree bool *is_added = g_new0(bool, model->node_count);
    g_autoptr(GArray) schedule = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    add_step(schedule, model, 0, is_added);
    for (const char *letter = letters; *letter; letter++)
        add_step(schedule, model, node_of(model, *letter), is_added);
    bool is_valid =
        check_schedule(model, (uint32_t *)schedule->data, schedule->len, node_of(model, FREE));
    model_free(model);
    trace_close(trace);
    return is_valid;
}

static void knows_each_rule(void **state G_GNUC_UNUSED) {
    for (const struct example *at = EXAMPLES; at < EXAMPLES + G_N_ELEMENTS(EXAMPLES); at++) {
        g_autofree char *good = g_strconcat(at->good, "yz", NULL);
        g_autofree char *bad = g_strconcat(at->bad, "yz", NULL);
        if (!passes(at->text, good))
            fail_msg("%s: %s is rejected", at->rule, good);
        if (passes(at->text, bad))
            fail_msg("%s: %s passes", at->rule, bad);
    }
}

static void needs_the_free_and_then_a_use(void **state G_GNUC_UNUSED) {
    const char *steps = "T1 post s";
    assert_true(passes(steps, "ayz"));
    assert_false(passes(steps, "az"));
    assert_false(passes(steps, "azy"));
    assert_false(passes(steps, "ya"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(knows_each_rule),
                                       cmocka_unit_test(needs_the_free_and_then_a_use)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
