#include "base/source.h"
#include "fixture.h"

TEST(groups_uses_by_their_free) {
    struct report *report = report_of(bug_at("stop:a.c:9", "work:a.c:3"), STATUS_PREDICTED);
    add(report, bug_at("stop:a.c:9", "work:a.c:3"), STATUS_UNCONFIRMED);
    add(report, bug_at("stop:a.c:9", "work:a.c:4"), STATUS_CONFIRMED);
    add(report, bug_from("T0 free p @stop:a.c:9\nT1 write p @work:a.c:3"), STATUS_UNCONFIRMED);
    add(report, bug_at("stop:a.c:10", "work:a.c:3"), STATUS_OBSERVED);
    json_t *json = json_of(report);
    assert_int_equal(report_count(report, STATUS_UNCONFIRMED), 2);
    assert_string_equal(at(json, "findings.0.status"), "confirmed");
    assert_string_equal(at(json, "findings.0.schedule.1.line"), "4");
    assert_string_equal(at(json, "findings.0.uses.1.status"), "predicted");
    assert_string_equal(at(json, "findings.0.uses.1.reason"), "absent");
    assert_string_equal(at(json, "findings.0.uses.2.access"), "write");
    assert_string_equal(at(json, "findings.0.uses.2.reason"), "blocked");
    assert_string_equal(at(json, "findings.0.uses.3"), "absent");
    assert_string_equal(at(json, "findings.1.status"), "observed");
}

TEST(keeps_kinds_apart) {
    struct report *report = report_of(bug_at("stop:a.c:9", "work:a.c:3"), STATUS_CONFIRMED);
    add(report, bug_from("T0 free p @stop:a.c:9\nT1 free p @work:a.c:3"), STATUS_CONFIRMED);
    add(report, bug_from("T1 write 0 @work:b.c:3"), STATUS_CONFIRMED);
    add(report, bug_from("T1 write 0 @work:b.c:4"), STATUS_CONFIRMED);
    json_t *json = json_of(report);
    assert_int_equal(report_count(report, STATUS_CONFIRMED), 4);
    assert_string_equal(at(json, "findings.1.kind"), "double-free");
    assert_string_equal(at(json, "findings.1.uses.0.access"), "free");
    assert_string_equal(at(json, "findings.2.kind"), "null-dereference");
    assert_string_equal(at(json, "findings.2.free"), "absent");
    assert_string_equal(at(json, "findings.2.alloc"), "absent");
}

TEST(puts_the_unconfirmed_apart_and_last) {
    struct report *report = report_of(bug_at("stop:a.c:1", "work:a.c:3"), STATUS_UNCONFIRMED);
    add(report, bug_at("stop:a.c:2", "work:a.c:3"), STATUS_CONFIRMED);
    json_t *json = json_of(report);
    assert_int_equal(report_count(report, STATUS_PREDICTED), 1);
    assert_string_equal(at(json, "findings.0.id"), "1");
    assert_string_equal(at(json, "unconfirmed.0.id"), "2");
    assert_string_equal(at(json, "unconfirmed.0.status"), "predicted");
    assert_string_equal(at(json, "unconfirmed.0.reason"), "blocked");
}

TEST(numbers_alike_in_any_order) {
    const struct bug *bugs[] = {bug_at("f:a.c:10", "u:a.c:3"), bug_at("f:a.c:9", "u:a.c:4"),
                                bug_at("f:a.c:9", "u:a.c:3")};
    struct report *forward = new_report(), *backward = new_report();
    for (int i = 0; i < 3; i++) {
        add(forward, bugs[i], STATUS_PREDICTED);
        add(backward, bugs[2 - i], STATUS_PREDICTED);
    }
    assert_string_equal(rendered(forward, report_json), rendered(backward, report_json));
    assert_int_equal(report_number_of(forward, &bugs[0]->evidence), 2);
    assert_int_equal(report_number_of(forward, &bugs[1]->evidence), 0);
    assert_int_equal(report_number_of(forward, &bugs[2]->evidence), 1);
}

static char *fingerprint_at(const char *file, unsigned line) {
    g_autoptr(GHashTable) sources = sources_new();
    return report_fingerprint(
        &bug_from("frame @f function stop file %s line %u anchor %u\nT0 free p @f\nT1 read p", file,
                  line, source_anchor(sources, file, line))
             ->evidence);
}

TEST(fingerprints_follow_the_code) {
    write_file("old/a.c", "void stop() {\n  free(p);\n  free(q);\n  free(p);\n}\n");
    write_file("new/a.c",
               "void other() {\r\n  free(p);\r\n}\r\n"
               "void stop() {\r\n\tlog();\r\n\tfree(p);\r\n\tfree( q );\r\n\tfree(p);\r\n}");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned line = 2; line <= 4; line++) {
        char *before = fingerprint_at("old/a.c", line);
        g_autofree char *after = fingerprint_at("new/a.c", line + 4);
        assert_string_equal(before, after);
        assert_true(g_hash_table_add(seen, before));
    }
}

TEST(library_frames_do_not_split_a_finding) {
    struct report *report = new_report();
    for (int line = 1; line <= 2; line++)
        add(report,
            bug_from("frame @f function drop file /usr/bin/../include/c++/12/vector line %d\n"
                     "frame @f function stop file a.cc line 9\n"
                     "T0 free p @f\nT1 read p @work:a.cc:3",
                     line),
            STATUS_PREDICTED);
    assert_int_equal(report_count(report, STATUS_PREDICTED), 1);
    assert_string_equal(at(json_of(report), "findings.0.schedule.0.file"), "a.cc");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(groups_uses_by_their_free),
        FIXTURE_TEST(keeps_kinds_apart),
        FIXTURE_TEST(puts_the_unconfirmed_apart_and_last),
        FIXTURE_TEST(numbers_alike_in_any_order),
        FIXTURE_TEST(fingerprints_follow_the_code),
        FIXTURE_TEST(library_frames_do_not_split_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
