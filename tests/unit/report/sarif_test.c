#include "fixture.h"

#include <glib/gstdio.h>

#define RESULT "runs.0.results.0."
#define ARTIFACT "physicalLocation.artifactLocation"

static json_t *sarif_of(struct report *report) {
    return parsed(rendered(report, report_sarif));
}

TEST(a_schedule_becomes_thread_flows) {
    struct report *report = report_of(
        bug_from("T1 unlock m @work:a.c:2\nT0 free p @stop:a.c:9\nT1 read p @at[0](1){0}:a.c:3"),
        STATUS_CONFIRMED);
    add(report, bug_at("stop:b.c:9", "work:b.c:3"), STATUS_UNCONFIRMED);
    json_t *log = sarif_of(report);
    assert_string_equal(at(log, "version"), "2.1.0");
    assert_string_equal(at(log, RESULT "ruleId"), "use-after-free");
    assert_string_equal(at(log, RESULT "level"), "error");
    assert_has(at(log, RESULT "message.text"), "at\\[0\\](1){{0}}");
    assert_string_equal(at(log, RESULT "partialFingerprints.ufoFingerprint/v1"),
                        at(json_of(report), "findings.0.fingerprint"));
    assert_string_equal(at(log, RESULT "codeFlows.0.threadFlows.0.id"), "T1");
    assert_string_equal(at(log, RESULT "codeFlows.0.threadFlows.0.locations.1.executionOrder"),
                        "3");
    assert_string_equal(at(log, RESULT "codeFlows.0.threadFlows.1.locations.0.executionOrder"),
                        "2");
    assert_string_equal(at(log, "runs.0.results.1"), "absent");
    assert_has(at(log, "runs.0.invocations.0.toolExecutionNotifications"), "unconfirmed");
    assert_string_equal(at(sarif_of(new_report()), "runs.0.results"), "[]");
}

TEST(paths_are_relative_to_the_checkout) {
    write_file(".git", "");
    write_file("build/log", "");
    g_autofree char *root = g_get_current_dir();
    assert_int_equal(g_chdir("build"), 0);
    json_t *log =
        sarif_of(report_of(bug_from("frame @u file \"%s/build/../src/a b:\\351.c\" line 3\n"
                                    "T0 free p @stop:/elsewhere/b.c:9\nT1 read p @u",
                                    root),
                           STATUS_PREDICTED));
    g_autofree char *base = g_strdup_printf("file://%s/", root);
    assert_string_equal(at(log, "runs.0.originalUriBaseIds.SRCROOT.uri"), base);
    assert_string_equal(at(log, RESULT "locations.0." ARTIFACT),
                        "{\"uri\":\"src/a%20b%3A%E9.c\",\"uriBaseId\":\"SRCROOT\"}");
    assert_string_equal(at(log, RESULT "relatedLocations.0." ARTIFACT),
                        "{\"uri\":\"file:///elsewhere/b.c\"}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_schedule_becomes_thread_flows),
        FIXTURE_TEST(paths_are_relative_to_the_checkout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
