// Each process in traces/ shows one rule of the model. Just the uses marked "# bug" are predicted.
// A line "# T1 idles 500" stands for that many steps that matter to nobody.
#include "fixture.h"

static char *read_trace(const char *name) {
    g_autofree char *folder = g_path_get_dirname(__FILE__);
    g_autofree char *path = g_strdup_printf("%s/traces/%s.txt", folder, name), *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *expanded = g_string_new(NULL);
    for (unsigned i = 0; lines[i]; i++) {
        g_auto(GStrv) words = g_strsplit(lines[i], " ", -1);
        bool idles = g_strv_length(words) == 4 && g_str_equal(words[2], "idles");
        for (uint64_t left = idles ? g_ascii_strtoull(words[3], NULL, 10) : 0; left; left--)
            g_string_append_printf(expanded, "%s read own @0\n", words[1]);
        bool is_bug = g_str_has_suffix(lines[i], "# bug");
        g_string_append_printf(expanded, "%.*s", (int)strcspn(lines[i], "#"), lines[i]);
        if (*lines[i] == 'T' || g_ascii_isdigit(*lines[i]))
            if (!strstr(lines[i], " prior ") && !strstr(lines[i], " forget "))
                g_string_append_printf(expanded, " @%s:%s:%u", is_bug ? "bug" : "safe", name,
                                       i + 1);
        g_string_append_c(expanded, '\n');
    }
    return g_string_free(expanded, FALSE);
}

static void predicts_the_marked_uses(void **name) {
    g_autofree char *text = read_trace(*name);
    g_auto(GStrv) parts = g_strsplit(text, "@bug:", -1);
    struct trace *trace = parse(text);
    g_autoptr(GPtrArray) analyses = predict_trace(trace, &PATIENT, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    unsigned right = 0, wrong = 0;
    for (unsigned i = 0; i < analyses->len; i++) {
        const struct analysis *analysis = analyses->pdata[i];
        assert_int_equal(analysis->undecided, 0);
        for (unsigned j = 0; j < analysis->predictions->len; j++) {
            const struct prediction *prediction = analysis->predictions->pdata[j];
            g_autoptr(GArray) stack =
                process_stack(trace->processes->pdata[i], prediction->use.site);
            const struct frame *use = &g_array_index(stack, struct frame, 0);
            ++*(g_str_equal(use->function, "bug") ? &right : &wrong);
            g_string_append_printf(lines, " %u (%s)", use->line, use->function);
        }
    }
    trace_close(trace);
    if (wrong || right != g_strv_length(parts) - 1)
        fail_msg("the lines predicted in %s are%s", (char *)*name, lines->str);
}

#define TRACES(name)                                                                               \
    { name, predicts_the_marked_uses, .initial_state = name }

int main(void) {
    const struct CMUnitTest tests[] = {TRACES("threads"), TRACES("values"),    TRACES("locks"),
                                       TRACES("waits"),   TRACES("summaries"), TRACES("long"),
                                       TRACES("reuse"),   TRACES("counters"),  TRACES("lives")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
