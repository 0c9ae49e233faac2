#include "fixture.h"

#include <sys/stat.h>

TEST(tells_a_finding) {
    write_file("a.c", "p = malloc(8);\n\tlock(m);\n\t*p = 1;\n\tdelete p;\n");
    struct bug *bug = bug_from("process pid 7 command ./app\nmodule /lib/libufo.so runtime\n"
                               "frame @f function free module 1\n"
                               "frame @f function destroy file /usr/include/memory line 80\n"
                               "frame @f function stop file a.c line 4\n"
                               "T0 create T1 @main:b.c:20\nT1 name worker\n"
                               "T0 alloc p size 8 @make:a.c:1\nT0 free p @f\n"
                               "T1 lock m @work:a.c:2\nT1 write p @work:a.c:3");
    struct step pause = g_array_index(bug->prediction.steps, struct step, 1);
    pause.pauses = true;
    g_array_prepend_val(bug->prediction.steps, pause);
    assert_string_equal(text_of(report_of(bug, STATUS_CONFIRMED)),
                        "==================\n"
                        "WARNING: ufo: use-after-free (finding 1, confirmed, pid=7)\n"
                        "  T1 'worker' writes to the freed block in work at a.c:3\n"
                        "  after T0 freed it in stop at a.c:4\n\n"
                        "  Schedule:\n"
                        "    1. T1 'worker' pauses before it locks M1 in work at a.c:2\n"
                        "           2 | lock(m);\n"
                        "    2. T0 frees the block in stop at a.c:4\n"
                        "           4 | delete p;\n"
                        "    3. T1 'worker' locks M1 in work at a.c:2\n"
                        "           2 | lock(m);\n"
                        "    4. T1 'worker' writes to the freed block in work at a.c:3\n"
                        "           3 | *p = 1;\n\n"
                        "  To replay it:         ufo replay ufo.trace 1\n"
                        "  To suppress it:       use-after-free:^stop$\n\n"
                        "  Write of size 8 by thread T1 'worker' (mutexes: M1):\n"
                        "    #0 work a.c:3\n"
                        "           3 | *p = 1;\n\n"
                        "  Freed by thread T0:\n"
                        "    #0-1 destroy (2 library frames)\n"
                        "    #2 stop a.c:4\n"
                        "           4 | delete p;\n\n"
                        "  Block of 8 bytes allocated by thread T0:\n"
                        "    #0 make a.c:1\n"
                        "           1 | p = malloc(8);\n\n"
                        "  Thread T1 'worker' created by thread T0:\n"
                        "    #0 main b.c:20\n\n"
                        "SUMMARY: ufo: use-after-free a.c:3 in work\n"
                        "==================\n"
                        "ufo: 1 finding\n"
                        "ufo: checked 1 process, 2 threads, 6 events\n");
}

TEST(names_a_test_under_a_driver) {
    const struct bug *bug =
        bug_from("process program /b/test folder \"/my build\" command test \"it's\" \"a\\012b\"\n"
                 "T0 free p\nT1 read p");
    assert_has(text_of(report_of(bug, STATUS_CONFIRMED)),
               "cd '/my build' && ufo run -- /b/test 'it'\\''s' $'a\\012b'\n");
}

TEST(names_and_source_stay_text) {
    write_file("a.c", "\033[2J</pre><script>\n");
    assert_int_equal(mkfifo("pipe.c", 0600), 0);
    struct report *report = report_of(bug_from("T1 name \"\\033[1m<i>\\012\"\n"
                                               "T0 free p @f':pipe.c:1\nT1 read p @u<b>:a.c:1"),
                                      STATUS_CONFIRMED);
    assert_lacks(text_of(report), "\033");
    assert_has(text_of(report), "'\\x1b[1m<i>\\x0a'");
    const char *page = rendered(report, report_html);
    assert_has(page, "&lt;/pre&gt;&lt;script&gt;");
    const char *markup[] = {"\033", "<script", "<i>", "u<b>", "f'"};
    for (size_t i = 0; i < G_N_ELEMENTS(markup); i++)
        assert_lacks(page, markup[i]);
}

TEST(says_what_was_not_checked) {
    struct report *report = new_report();
    report_add_trace(report, bug_from("trace unfinished\nprocess lost heap-hidden unsupported 4\n"
                                      "module /lib/libz.so\nmodule /lib/libc.so system\n"
                                      "module /app instrumented\nT0 read p")
                                 ->trace);
    *report_stats(report) =
        (struct report_stats){.candidates = 5, .undecided = 2, .exhausted = true};
    const char *parts[] = {
        "only one thread ran", "events were lost",        "hid the heap",
        "cut short",           "does not model: 4",       "2 of 5 candidates undecided",
        "--solver-timeout",    "nothing was left to try", "no findings in what was checked"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_has(text_of(report), parts[i]);
    assert_true(g_str_has_suffix(text_of(report), "being uninstrumented: libz.so\n"));
    assert_true(report_lost_events(report));
    assert_lacks(text_of(new_report()), "no findings");
}

TEST(offers_exploring_only_after_a_clean_run) {
    const struct text_style style = {.offer_exploring = true};
    const struct bug *bug = bug_at("stop:a.c:9", "work:a.c:3");
    struct report *doubtful = report_of(bug, STATUS_UNCONFIRMED);
    assert_has(text_of(doubtful), "ufo: unconfirmed use-after-free 1 (blocked): T1 reads");
    assert_lacks(text_of(doubtful), "WARNING");
    g_autofree char *clean = report_text(doubtful, style);
    g_autofree char *buggy = report_text(report_of(bug, STATUS_CONFIRMED), style);
    report_stats(doubtful)->explored = true;
    g_autofree char *explored = report_text(doubtful, style);
    assert_has(clean, "--explore");
    assert_lacks(buggy, "--explore");
    assert_lacks(explored, "--explore");
}

TEST(prints_one_findings_stacks) {
    g_autoptr(Report) stored = reread(report_of(bug_at("stop:a.c:9", "u:a.c:3"), STATUS_CONFIRMED));
    g_autofree char *stacks = report_text_stacks(stored, 1, (struct text_style){0});
    assert_has(stacks, "Freed by thread T0:\n    #0 stop a.c:9\n");
    assert_has(stacks, "#0 make make.c:1\n");
    assert_null(report_text_stacks(stored, 2, (struct text_style){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(tells_a_finding),
        FIXTURE_TEST(names_a_test_under_a_driver),
        FIXTURE_TEST(names_and_source_stay_text),
        FIXTURE_TEST(says_what_was_not_checked),
        FIXTURE_TEST(offers_exploring_only_after_a_clean_run),
        FIXTURE_TEST(prints_one_findings_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
