// One part of a suite, with all that is known of it. Private to src/suite.
#ifndef UFO_SUITE_TEST_H
#define UFO_SUITE_TEST_H

#include "predict/containers/containers.h"
#include "prove/findings/campaign.h"
#include "suite/board.h"
#include "suite/corpus.h"
#include "suite/names.h"
#include "suite/suite.h"

enum test_kind {
    TEST_PROCESS,
    TEST_CHILD, // a forked one: its parent runs again, and holds aim at the child
    TEST_CASE,  // one test of a GoogleTest program
    // The program with all its cases. It is searched only if one of them cannot run by itself.
    // Otherwise it is there for the predictions that span two cases.
    TEST_PROGRAM,
    TEST_WHOLE, // the whole command, in place of `members` that cannot run alone
};

enum test_stage {
    STAGE_NEW,
    STAGE_ANALYSED,
    STAGE_CONFIRMING, // it has passed its control run, and has a campaign
    STAGE_SEARCHING,
    STAGE_DONE,
};

struct test {
    struct suite *suite;
    enum test_kind kind;
    char *name;                    // the same on every machine and in every checkout
    const struct process *process; // in the first run; NULL for the whole command
    const struct process *origin;  // the one that is started for it; NULL if that is the command
    const struct start *start;     // of that one; NULL if it is unknown
    const char *case_name;         // or NULL
    double seconds;                // in the first run; an estimate for a case
    uint64_t events;
    bool runs_changed_code;

    struct test *stand_in; // that searches it if it cannot run alone; a case's is its program
    GPtrArray *members;    // of struct test: those that it stands in for
    const char *obstacle;  // why it cannot run alone; NULL if it can, or that is not known yet

    enum test_stage stage;
    struct trace view; // the first run, as if it had been of this test alone
    struct prove_options options;
    GPtrArray *analyses;     // of the view's processes
    GPtrArray *own_analyses; // those of them that it has made
    struct run unanalysed;
    struct reruns *controls;
    struct run *faulted; // the first of those that had a new fault, or NULL
    struct campaign *campaign;
    struct searcher *searcher;
    struct ranking *ranking;
    struct recall *recall; // NULL unless it had findings in earlier invocations
    double spent;          // seconds of the budget
    unsigned runs, turns;
    GPtrArray *fingerprints; // of its findings
    bool has_been_searched;  // it has had a run with holds
    bool has_confirmed;      // it has had a turn to confirm its predictions
};

struct suite {
    const struct trace *trace;
    const struct suite_options *options;
    struct report *report;
    struct board *board;
    struct corpus *corpus;
    struct namer *namer;
    GPtrArray *tests;      // this shard's, and in a worker that worker's
    struct test *observed; // has the processes that had a fault or an incident in the first run
    uint64_t events;       // of those tests
    uint64_t suspects, suspects_tried; // each once, however many tests share it
    unsigned runs, confirming_runs;
    double confirming_seconds;
    double shortest_run;   // of the re-runs so far, in seconds
    GHashTable *announced; // of struct open_finding
    bool faults_unsteered;
};

struct test *test_new(struct suite *suite, enum test_kind kind, const struct process *process);
void test_free(struct test *test);

// Whether its re-runs are of the whole command.
static inline bool test_runs_command(const struct test *test) {
    return !test->origin;
}

static inline bool test_only_predicts(const struct test *test) {
    return test->kind == TEST_PROGRAM && !test->members->len && !test->recall;
}

// One that has happened, if any has.
const struct witness *finding_best_witness(const struct open_finding *finding);

static inline double suite_seconds_left(const struct suite *suite) {
    const struct prove_options *options = &suite->options->prove;
    return options->budget -
           (double)(g_get_monotonic_time() - options->first.ended_at) / G_USEC_PER_SEC;
}

#endif
