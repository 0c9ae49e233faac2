#include "fixture.h"

static const struct bug *sample(void) {
    return bug_from(
        "module /lib/libqueue.so instrumented\n"
        "frame @f function \"Queue::operator[](int)\" file /src/queue.cc line 9 module 1\n"
        "frame @f function main::{lambda()#1} file /src/main.cc line 20\n"
        "T0 alloc p @make:make.c:1\nT0 free p @f\nT1 read p @work:/src/worker.c:3");
}

static struct report *suppressing(const char *lines) {
    struct report *report = new_report();
    write_file("known", lines);
    assert_true(report_load_suppressions(report, "known", NULL));
    return report;
}

TEST(patterns_match_as_the_sanitizers_do) {
    const struct {
        const char *lines;
        bool known;
    } cases[] = {
        {"use-after-free:work", true},
        {"use-after-free:^work$", true},
        {"use-after-free:^ork", false},
        {"use-after-free:^wor$", false},
        {"use-after-free:w?rk", false},
        {"use-after-free:/src/*.cc$", true},
        {"use-after-free:libqueue.so", true},
        {"use-after-free:Queue::operator[]", true},
        {"use-after-free:lambda()#2", false},
        {"use-after-free:make", false},
        {"double-free:work", false},
        {"# use-after-free:work\n", false},
        {"", false},
        {"\xef\xbb\xbfuse-after-free:work$\r\n", true},
        {"\r\n # caf\xe9\r\n\t Use-After-Free : ^work$\xc2\xa0 # why\r\n\r\n", true},
        {"# old line ends\ruse-after-free:work\r", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (report_is_known(suppressing(cases[i].lines), &sample()->evidence) != cases[i].known)
            fail_msg("wrong for: %s", cases[i].lines);
}

TEST(a_bad_line_is_named) {
    const char *cases[][2] = {{"\n# fine\r\nrace:work", "known:3: 'race' is not a type"},
                              {"work", "known:1: 'work' has no ':'"},
                              {":work", "known:1: '' is not a type"},
                              {"double-free:a\ndouble-free: ", "known:2: there is no pattern"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        write_file("known", cases[i][0]);
        assert_false(report_load_suppressions(new_report(), "known", &error));
        assert_has(error->message, cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    g_file_set_contents("known", "\xff\xfeu\0s\0", 6, NULL);
    assert_false(report_load_suppressions(new_report(), "known", &error));
    assert_has(error->message, "UTF-16");
}

TEST(the_ready_made_line_works_and_is_counted) {
    json_t *before = json_of(report_of(sample(), STATUS_CONFIRMED));
    struct report *report = suppressing(at(before, "findings.0.suppression"));
    report_add_trace(report, sample()->trace);
    add(report, sample(), STATUS_CONFIRMED);
    add(report, sample(), STATUS_PREDICTED);
    assert_string_equal(at(json_of(report), "findings"), "[]");
    assert_string_equal(at(json_of(report), "stats.suppressed"), "1");
    assert_has(text_of(report), "left out: 1 suppressed finding\nufo: no new findings");
}

TEST(a_suppressed_use_hides_no_other) {
    struct report *report = suppressing("use-after-free:harmless");
    add(report, bug_at("stop:a.c:9", "harmless:a.c:3"), STATUS_CONFIRMED);
    add(report, bug_at("stop:a.c:9", "work:a.c:4"), STATUS_PREDICTED);
    json_t *json = json_of(report);
    assert_string_equal(at(json, "findings.0.uses.0.stack.0.function"), "work");
    assert_string_equal(at(json, "findings.0.uses.1"), "absent");
    assert_string_equal(at(json, "stats.suppressed"), "0");
}

TEST(numbers_can_stay_those_of_replay) {
    struct report *report = suppressing("use-after-free:first");
    const struct bug *shown = bug_at("second:a.c:2", "work:a.c:4");
    add(report, bug_at("first:a.c:1", "work:a.c:3"), STATUS_PREDICTED);
    add(report, shown, STATUS_PREDICTED);
    report_number(report, true);
    assert_int_equal(report_number_of(report, &shown->evidence), 2);
    report_number(report, false);
    assert_int_equal(report_number_of(report, &shown->evidence), 1);
}

TEST(a_baseline_hides_only_what_it_knew) {
    const struct bug *old = bug_at("stop:a.c:1", "work:a.c:3");
    const struct bug *doubted = bug_at("stop:a.c:2", "work:a.c:3");
    struct report *baseline = report_of(old, STATUS_PREDICTED);
    add(baseline, doubted, STATUS_UNCONFIRMED);
    write_file("baseline.json", rendered(baseline, report_json));

    struct report *report = new_report();
    assert_true(report_load_baseline(report, "baseline.json", NULL));
    assert_true(report_is_known(report, &old->evidence));
    assert_false(report_is_known(report, &doubted->evidence));
    add(report, old, STATUS_OBSERVED);
    add(report, doubted, STATUS_UNCONFIRMED);
    assert_string_equal(at(json_of(report), "stats.baselined"), "2");
    add(report, doubted, STATUS_CONFIRMED);
    add(report, bug_at("stop:a.c:7", "work:a.c:3"), STATUS_CONFIRMED);
    assert_int_equal(report_count(report, STATUS_CONFIRMED), 2);
    assert_string_equal(at(json_of(report), "stats.baselined"), "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(patterns_match_as_the_sanitizers_do),
        FIXTURE_TEST(a_bad_line_is_named),
        FIXTURE_TEST(the_ready_made_line_works_and_is_counted),
        FIXTURE_TEST(a_suppressed_use_hides_no_other),
        FIXTURE_TEST(numbers_can_stay_those_of_replay),
        FIXTURE_TEST(a_baseline_hides_only_what_it_knew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
