// This is stride scheduling (Waldspurger and Weihl, 1995): the next turn goes to the test that has
// had the least time for its weight.
#include "suite/turns.h"

#include "base/error.h"
#include "launch/signals.h"
#include "prove/findings/confirm.h"
#include "prove/search/search.h"
#include "suite/opening.h"
#include "suite/ranking.h"
#include "suite/recall.h"

#include <float.h>
#include <math.h>

enum {
    MOST_TESTS_FOR_A_PREDICTION = 3, // that try to confirm it
    NO_ATTEMPT_LEFT = G_MAXINT,
    MOST_OBSTACLES_SAID = 3,
};

// Of the budget, the most that goes into confirming, and into the first tries of earlier findings.
static const double SHARE_FOR_CONFIRMING = 0.5, SHARE_FOR_RECALLING = 0.75;
// A test counts as having had this much of its first run's length, so that short ones start first.
static const double HANDICAP = 0.25;
// Tests of about one length are all analysed before any is searched, to tell what they share.
static const double FOR_ANALYSIS = 16;
// A test's search is not begun until its share is this many runs, or control runs would take it
// all.
static const double RUNS_TO_BE_WORTH_IT = 4;
// About that of a large test. The first run may predict what no case's own recording does.
static const double WEIGHT_FOR_PREDICTING = 64;

bool turns_are_over(const struct suite *suite) {
    return suite_seconds_left(suite) <= 0 || signals_stop_requests() ||
           (suite->options->prove.fail_fast && board_has_failed(suite->board));
}

static bool has_predictions(const struct test *test) {
    FOR_EACH_POINTER (const struct analysis, analysis, test->analyses)
        if (analysis->predictions->len || analysis->undecided)
            return true;
    return false;
}

static bool may_confirm(const struct suite *suite) {
    return suite->confirming_seconds < SHARE_FOR_CONFIRMING * suite->options->prove.budget;
}

// A program waits until its cases have confirmed what they can, which they do with shorter runs.
static bool is_waiting(const struct test *test) {
    if (!test_only_predicts(test))
        return false;
    FOR_EACH_POINTER (const struct test, other, test->suite->tests)
        if (other->stand_in == test && other->stage < STAGE_SEARCHING)
            return true;
    return test->stage == STAGE_ANALYSED ? !has_predictions(test) : test->stage == STAGE_SEARCHING;
}

// The lowest goes next. Earlier findings come first, and then predictions.
static double rank_of(const struct test *test) {
    const struct suite *suite = test->suite;
    if (test->stage == STAGE_DONE || is_waiting(test))
        return INFINITY;
    double used = test->spent + HANDICAP * test->seconds + DBL_EPSILON;
    if (recall_is_urgent(test) &&
        suite_seconds_left(suite) > (1 - SHARE_FOR_RECALLING) * suite->options->prove.budget)
        return -2 - 1 / (1 + used);
    if (test->searcher && !test->has_been_searched && test->runs <= RUNS_TO_BE_WORTH_IT)
        return -1; // its control run is not to be in vain
    if ((test->stage == STAGE_ANALYSED || test->stage == STAGE_CONFIRMING) && may_confirm(suite) &&
        has_predictions(test))
        return -1 / (1 + used);
    if (test->stage != STAGE_NEW)
        used += RUNS_TO_BE_WORTH_IT * suite->shortest_run;
    if (test_only_predicts(test))
        return used / WEIGHT_FOR_PREDICTING;
    return used / ranking_weight(test) / recall_factor(test) /
           (test->stage == STAGE_NEW ? FOR_ANALYSIS : 1);
}

static struct test *lowest_ranked(const struct suite *suite) {
    struct test *next = NULL;
    double lowest = INFINITY;
    FOR_EACH_POINTER (struct test, test, suite->tests) {
        double rank = rank_of(test);
        if (rank < lowest) {
            lowest = rank;
            next = test;
        }
    }
    return next;
}

// Weights only fall through other tests' turns, so it is enough to check the winner's.
static struct test *next_test(const struct suite *suite) {
    for (struct test *next; (next = lowest_ranked(suite));) {
        double before = ranking_weight(next);
        if (next->ranking)
            ranking_update(next->ranking);
        if (ranking_weight(next) >= before)
            return next;
    }
    return NULL;
}

// Tests that fail their controls before the whole command has had a turn share its runs.
static struct test *whole_command(struct suite *suite) {
    struct test *last = suite->tests->pdata[suite->tests->len - 1];
    if (last->kind == TEST_WHOLE && last->stage == STAGE_NEW)
        return last;
    struct test *whole = test_new(suite, TEST_WHOLE, NULL);
    whole->name = g_strdup_printf("the whole command %u", suite->tests->len);
    whole->seconds = suite->trace->seconds;
    g_ptr_array_add(suite->tests, whole);
    return whole;
}

static void hand_over(struct test *test) {
    static unsigned said;
    if (test->kind != TEST_CASE)
        test->stand_in = whole_command(test->suite);
    struct test *stand_in = test->stand_in;
    g_ptr_array_add(stand_in->members, test);
    stand_in->runs_changed_code |= test->runs_changed_code;
    recall_hand_over(test, stand_in);
    test->stage = STAGE_DONE;
    if (said++ < MOST_OBSTACLES_SAID || test->options.verbose)
        say("%s runs again for '%s', because %s",
            test->kind == TEST_CASE ? "the whole program" : "the whole command", test->name,
            test->obstacle);
}

static uint64_t name_finding(const struct open_finding *finding) {
    const struct witness *witness = finding->witnesses->pdata[0];
    g_autofree char *fingerprint = report_fingerprint(&witness->evidence);
    return name_text(0, fingerprint);
}

static void skip_shared_predictions(const struct test *test) {
    struct board *board = test->suite->board;
    unsigned most = test_only_predicts(test) ? 1 : MOST_TESTS_FOR_A_PREDICTION;
    FOR_EACH_POINTER (struct open_finding, finding, findings_list(test->campaign->findings)) {
        if (finding->is_proved || finding->attempts == NO_ATTEMPT_LEFT)
            continue;
        uint64_t name = name_finding(finding);
        if (board_count(board, TALLY_PROOFS, name) ||
            (!test->has_confirmed && board_add(board, TALLY_ATTEMPTS, name) >= most))
            finding->attempts = NO_ATTEMPT_LEFT;
    }
}

static bool confirm(struct test *test, GError **error) {
    struct suite *suite = test->suite;
    struct campaign *campaign = test->campaign;
    skip_shared_predictions(test);
    test->has_confirmed = true;
    double left = suite_seconds_left(suite);
    campaign->confirming_runs = suite->confirming_runs;
    // A turn has room for one attempt.
    unsigned allowed = test->options.max_reruns;
    test->options.max_reruns = MIN(allowed, suite->confirming_runs + may_confirm(suite));
    bool is_made = confirm_predictions(campaign, error);
    test->options.max_reruns = allowed;
    if (campaign->confirming_runs == suite->confirming_runs)
        test->stage = STAGE_SEARCHING;
    suite->confirming_runs = campaign->confirming_runs;
    suite->confirming_seconds += left - suite_seconds_left(suite);
    return is_made;
}

static bool take_turn(struct test *test, GError **error) {
    if (test->stage == STAGE_NEW)
        return opening_analyse(test, error);
    if (test->stage == STAGE_ANALYSED)
        return opening_control(test, error);
    corpus_add(test->suite->corpus, ranking_name_of(test));
    // While there are predictions too, they get every other run.
    if (recall_is_due(test) && (test->stage == STAGE_SEARCHING || test->turns++ % 2 == 0))
        return recall_turn(test, error);
    if (test->stage == STAGE_CONFIRMING)
        return confirm(test, error);
    if (!searcher_turn(test->searcher, error))
        return false;
    if (searcher_is_done(test->searcher))
        test->stage = STAGE_DONE;
    return true;
}

static void announce_findings(struct test *test) {
    const struct suite *suite = test->suite;
    if (!test->campaign || !findings_fail_the_run(test->campaign->findings))
        return;
    board_fail(suite->board);
    FOR_EACH_POINTER (const struct open_finding, finding, findings_list(test->campaign->findings)) {
        if (!finding->is_proved || !g_hash_table_add(suite->announced, (void *)finding))
            continue;
        if (!board_add(suite->board, TALLY_PROOFS, name_finding(finding)) &&
            suite->options->prove.on_finding)
            suite->options->prove.on_finding(&finding_best_witness(finding)->evidence);
    }
}

// A campaign stops if its command faults with no steering. That must not stop the other tests'.
static void note_faults_unsteered(struct test *test) {
    struct report_stats *stats = report_stats(test->suite->report);
    if (stats->faults_unsteered)
        test->stage = STAGE_DONE;
    test->suite->faults_unsteered |= stats->faults_unsteered;
    stats->faults_unsteered = false;
}

static void count(struct suite *suite) {
    struct report_stats *stats = report_stats(suite->report);
    stats->runs = suite->runs + 1;
    // A single test's searcher has counted, and knows of the suspects of later runs too.
    if (suite->tests->len > 1) {
        stats->suspects_tried = suite->suspects_tried;
        stats->suspects_left = suite->suspects - MIN(suite->suspects, suite->suspects_tried);
    }
    if (suite->options->prove.on_progress)
        suite->options->prove.on_progress(stats, suite_seconds_left(suite));
}

bool turns_take(struct suite *suite, GError **error) {
    announce_findings(suite->observed);
    for (struct test *test; !*error && !turns_are_over(suite) && (test = next_test(suite));) {
        board_lock(suite->board, test_runs_command(test) && test->stage != STAGE_NEW);
        double left = suite_seconds_left(suite);
        if (!turns_are_over(suite))
            take_turn(test, error);
        test->spent += left - suite_seconds_left(suite);
        board_unlock(suite->board);
        if (test->obstacle)
            hand_over(test);
        announce_findings(test);
        note_faults_unsteered(test);
        count(suite);
    }
    report_stats(suite->report)->faults_unsteered = suite->faults_unsteered;
    return !*error;
}
