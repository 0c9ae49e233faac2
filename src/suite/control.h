// Runs a test alone with no hold, to see whether it then behaves as it did under its driver.
#ifndef UFO_SUITE_CONTROL_H
#define UFO_SUITE_CONTROL_H

#include "suite/test.h"

// Each returns the run that behaved, which belongs to test->controls. Otherwise it returns NULL,
// and sets the test's obstacle unless the search has ended meanwhile. The second records the run in
// full, and analyses it as `predict` asks once the run is over.
//
// A try that faults before one that behaves has met a real bug by chance. It is left in
// test->faulted, and the tries after it may outlast the budget.
struct run *control_run(struct test *test);
struct run *control_record(struct test *test,
                           struct predict_options (*predict)(const struct test *));

#endif
