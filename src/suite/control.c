#include "suite/control.h"

// A real bug may strike by itself now and then, and a test may be flaky.
enum { TRIES = 3 };

// A server with no client waits for ever. It gets this many times its first run, and a little more.
static const double SLOWDOWN = 3, SPARE_SECONDS = 2, SPARE_SECONDS_IF_CONNECTED = 1;
// One that gives up waiting may end as it did before. But it has not run the same code.
static const double LEAST_SHARE_OF_SITES = 0.75;

// A forked child and a case have other keys in their first runs than the process that is started.
static const struct process *find_process(const struct test *test, const struct run *run) {
    FOR_EACH_POINTER (const struct process, process, run->trace->processes)
        if (test->kind == TEST_CASE ? !(process->flags & PROCESS_FORKED) && process->cases->len
                                    : process->key == test->process->key)
            return process;
    return NULL;
}

static bool must_compare_sites(const struct test *test) {
    return test->kind != TEST_CASE && test->kind != TEST_CHILD && test->start &&
           test->start->has_connected;
}

static bool has_reached_its_sites(const struct process *first, const struct process *again) {
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN (const site_id, site, process_sites(again))
        g_hash_table_add(reached, (void *)*site);
    unsigned count = 0;
    FOR_EACH_IN (const site_id, site, process_sites(first))
        count += g_hash_table_contains(reached, (void *)*site);
    return count >= LEAST_SHARE_OF_SITES * process_sites(first)->len;
}

// A case that passes may have been in a program that failed, and a crash may not come every time.
static bool has_ended_alike(const struct test *test, const struct run *run) {
    int before = test->start->exit_status, now = run->result.status;
    return run->result.stopped_early || now == before || (before < 0 && now > 128) ||
           ((test->kind == TEST_CASE || before < 0) && now == 0);
}

// NULL if there is none.
static const char *difference_of(const struct test *test, const struct run *run) {
    const struct process *process = find_process(test, run);
    const unsigned troubles = PROCESS_FAULTED | PROCESS_INCIDENT;
    if (run->result.timed_out)
        return "it does not end when it runs alone";
    if (process && process->flags & troubles)
        return test->process->flags & troubles ? NULL : "it faults when it runs alone";
    if (!has_ended_alike(test, run))
        return "it ends with another status when it runs alone";
    if (!process || (test->kind != TEST_CASE && process->threads < 2) ||
        (must_compare_sites(test) && !has_reached_its_sites(test->process, process)))
        return "it runs other code when it runs alone";
    return NULL;
}

static const char *find_obstacle(const struct test *test) {
    const char *obstacle = start_obstacle(test->start);
    if (obstacle)
        return obstacle;
    if (test->suite->trace->was_stopped)
        return "the command runs until it is stopped";
    if (test->start->has_connected && test->start->exit_status < 0)
        return "it serves other processes until it is killed";
    if (!g_file_test(test->origin->program, G_FILE_TEST_IS_EXECUTABLE) ||
        !g_file_test(test->origin->folder, G_FILE_TEST_IS_DIR))
        return "its program or its folder is gone";
    return NULL;
}

static struct run *make_run(struct test *test, const struct plan *plan) {
    struct prove_options *options = &test->options;
    double allowed = options->duration;
    double spare = test->start->has_connected ? SPARE_SECONDS_IF_CONNECTED : SPARE_SECONDS;
    options->duration = MIN(allowed ?: G_MAXDOUBLE, SLOWDOWN * options->first.seconds + spare);
    struct rerun_request request = {plan, "to see whether it can run alone",
                                    .outlasts_budget = test->faulted};
    struct run *run = reruns_make(test->controls, request, NULL);
    options->duration = allowed;
    return run;
}

static struct run *run_until_alike(struct test *test, struct plan plan) {
    if ((test->obstacle = find_obstacle(test)))
        return NULL;
    if (!test->controls) {
        test->unanalysed = (struct run){&test->view, .analyses = g_ptr_array_new()};
        test->controls = reruns_new(&test->unanalysed, &test->options);
    }
    for (int tries = 0; tries < TRIES; tries++) {
        struct run *run = make_run(test, &plan);
        test->obstacle = run ? difference_of(test, run) : "it cannot be started alone";
        if (!run || !test->obstacle)
            return run;
        bool has_hung = run->result.timed_out;
        bool has_skipped = run_counter(run, COUNTER_SKIPS) && !(run_flags(run) & PROCESS_FAULTED);
        if (!test->faulted && run_flags(run) & PROCESS_FAULTED)
            test->faulted = run;
        if (run->result.interrupted || (suite_seconds_left(test->suite) <= 0 && !test->faulted))
            test->obstacle = NULL;
        if (run != test->faulted)
            reruns_discard(test->controls, run);
        if (!test->obstacle || (has_hung && !has_skipped))
            break;
        // A light run is faster than the first was, which alone may bring a real bug about.
        if (has_skipped || test->kind == TEST_CHILD)
            plan.has_virtual_clock &= !has_skipped;
        else
            plan = (struct plan){0};
    }
    return NULL;
}

// A light run is enough, and tells the search how long a run takes. Only for a process that had a
// connection must ufo see which code runs.
struct run *control_run(struct test *test) {
    struct plan light = {PLAN_MAGIC, .is_light = true, .has_virtual_clock = true, .search.seed = 1};
    return run_until_alike(test, must_compare_sites(test) ? (struct plan){0} : light);
}

struct run *control_record(struct test *test,
                           struct predict_options (*predict)(const struct test *)) {
    struct run *run = run_until_alike(test, (struct plan){0});
    struct predict_options options = predict(test);
    GPtrArray *analyses = run ? predict_trace(run->trace, &options, NULL) : NULL;
    if (analyses) {
        g_ptr_array_unref(run->analyses);
        run->analyses = analyses;
    }
    return run;
}
