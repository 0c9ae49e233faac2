// Makes reports from a few lines of trace text, with no predictor.
#ifndef UFO_TESTS_REPORT_FIXTURE_H
#define UFO_TESTS_REPORT_FIXTURE_H

#include "report/formats.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

// Each test runs in an empty folder of its own, and what it made here is freed after it.
int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

struct bug {
    struct trace *trace;
    struct analysis analysis;
    struct prediction prediction;
    struct evidence evidence;
};

// The trace's events are the failing schedule. Its first free is the free and its last event the
// use, which was recorded just before that. With no free, it is a null dereference. The program
// is "./app".
struct bug *bug_from(const char *format, ...) G_GNUC_PRINTF(1, 2);
// T0 frees at one site and T1 reads at the other, each written FUNCTION:FILE:LINE.
struct bug *bug_at(const char *free_site, const char *use_site);

struct report *new_report(void);
void add(struct report *report, const struct bug *bug, enum status status);
// A report of the bug's trace, with the bug in it.
struct report *report_of(const struct bug *bug, enum status status);

// These number the report first.
const char *text_of(struct report *report);
const char *rendered(struct report *report, char *(*render)(const struct report *));
json_t *json_of(struct report *report);
// The report as it comes back from a file; it belongs to the caller.
struct report *reread(struct report *report);

// The value at a path such as "findings.0.kind", as compact JSON, or "absent".
const char *at(json_t *document, const char *path);
json_t *parsed(const char *text);
void write_file(const char *path, const char *text);

#define assert_has(text, part)                                                                     \
    (strstr(text, part) ? (void)0 : ({ fail_msg("no '%s' in:\n%s", part, text); }))
#define assert_lacks(text, part)                                                                   \
    (!strstr(text, part) ? (void)0 : ({ fail_msg("'%s' is in:\n%s", part, text); }))

#endif
