// Takes a test from the first run to its search: analyses it, and sees whether it can run alone.
// A call that returns false has met a damaged trace.
#ifndef UFO_SUITE_OPENING_H
#define UFO_SUITE_OPENING_H

#include "suite/test.h"

// Makes suite->observed, and files what went wrong in the first run itself.
bool opening_observe(struct suite *suite, GError **error);

// For a new test. It is analysed afterwards, unless it is a case and has an obstacle, or time is
// up.
bool opening_analyse(struct test *test, GError **error);

// For an analysed test. It has a campaign afterwards, unless it has an obstacle or the time is up.
bool opening_control(struct test *test, GError **error);

// Gives an analysed test a campaign that only files what the analysis has, and makes no run.
void opening_file(struct test *test);

#endif
