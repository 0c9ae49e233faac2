#include "suite/opening.h"

#include "prove/findings/triage.h"
#include "prove/prove.h"
#include "prove/search/search.h"
#include "suite/control.h"
#include "suite/ranking.h"

// Of the budget that is left, the most that one analysis may take.
static const double SHARE_FOR_ANALYSIS = 0.25;

static unsigned number_run(void *data) {
    struct test *test = data;
    test->runs++;
    test->suite->runs++;
    return board_next_run(test->suite->board);
}

static void learn_from_run(void *data, const struct run *run) {
    struct test *test = data;
    double *shortest = &test->suite->shortest_run;
    *shortest = MIN(*shortest ?: G_MAXDOUBLE, run->result.seconds);
    test->has_been_searched |= run->plan.limits.delay > 0;
    if (test->ranking)
        ranking_learn(test->ranking, run);
}

// Of several filters, GoogleTest takes the last.
static char **command_of(const struct test *test) {
    if (test_runs_command(test) || !test->start || !test->start->command)
        return g_strdupv(test->suite->trace->command);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)test->start->command);
    g_autofree char *filter = g_strconcat("--gtest_filter=", test->case_name, NULL);
    if (test->kind == TEST_CASE)
        g_strv_builder_add(words, filter);
    return g_strv_builder_end(words);
}

static void set_view(struct test *test) {
    const struct suite *suite = test->suite;
    test->view = *suite->trace;
    test->view.command = command_of(test);
    test->view.processes = g_ptr_array_new();
    if (!test_runs_command(test)) {
        test->view.folder = test->origin->folder;
        test->view.seconds = test->kind == TEST_CASE ? test->stand_in->seconds : test->seconds;
    }
}

static bool has_children(const struct test *test) {
    FOR_EACH_POINTER (const struct process, process, test->suite->trace->processes)
        if (process->flags & PROCESS_FORKED && process->threads > 1 &&
            (!test->process || process->parent_pid == test->process->pid))
            return true;
    return false;
}

static void set_options(struct test *test) {
    const struct suite *suite = test->suite;
    const struct suite_options *all = suite->options;
    struct prove_options *options = &test->options;
    *options = all->prove;
    options->on_finding = NULL;
    options->on_progress = NULL;
    // No other test, shard or invocation is to make the same draws.
    if (suite->tests->len > 1 || all->shards > 1 || corpus_generation(suite->corpus))
        options->seed = name_pair(name_pair(name_text(options->seed, test->name), all->shard),
                                  corpus_generation(suite->corpus));
    options->test = (struct test_scope){.has_children = has_children(test),
                                        .child = test->kind == TEST_CHILD ? test->process->key : 0,
                                        .number_run = number_run,
                                        .on_run = learn_from_run,
                                        .data = test};
    if (test_runs_command(test))
        return;
    options->test.program = test->origin->program;
    options->test.start = test->start;
    options->first.seconds = test->view.seconds;
    options->first.status = test->start ? test->start->exit_status : -1;
}

static struct predict_options predict_options_for(const struct test *test) {
    const struct suite *suite = test->suite;
    double part =
        MAX((double)test->events / (double)MAX(suite->events, 1), 1.0 / suite->tests->len);
    double seconds =
        MIN(SHARE_FOR_ANALYSIS * suite_seconds_left(suite), part * test->options.budget);
    struct predict_options predict = campaign_predict_options(&test->options);
    predict.deadline = g_get_monotonic_time() + (gint64)microseconds(MAX(seconds, 0));
    return predict;
}

static void add_to_view(struct test *test, const struct test *other) {
    for (unsigned i = 0; i < other->analyses->len; i++) {
        if (g_ptr_array_find(test->view.processes, other->view.processes->pdata[i], NULL))
            continue;
        g_ptr_array_add(test->view.processes, other->view.processes->pdata[i]);
        g_ptr_array_add(test->analyses, other->analyses->pdata[i]);
    }
}

static bool analyse_view(struct test *test, const struct predict_options *predict, GError **error) {
    if (!(test->own_analyses = predict_trace(&test->view, predict, error)))
        return false;
    test->analyses = g_ptr_array_new();
    g_ptr_array_extend(test->analyses, test->own_analyses, NULL, NULL);
    return true;
}

static bool analyse_process(struct test *test, GError **error) {
    struct predict_options predict = predict_options_for(test);
    g_ptr_array_add(test->view.processes, (void *)test->process);
    return analyse_view(test, &predict, error);
}

// A case is recorded anew, because its threads and their visits count differently when it is alone.
static bool analyse_case(struct test *test, GError **error) {
    struct run *run = control_record(test, predict_options_for);
    if (!run)
        return true;
    for (struct walk walk = {0}; !run->trace->symbolised && run_next_prediction(run, &walk);)
        if (!run_symbolise(run, error))
            return false;
    g_ptr_array_extend(test->view.processes, run->trace->processes, NULL, NULL);
    test->analyses = g_ptr_array_ref(run->analyses);
    test->seconds = test->view.seconds = test->options.first.seconds = run->result.seconds;
    test->options.first.status = run->result.status;
    return true;
}

static void borrow_analyses(struct test *test) {
    test->analyses = g_ptr_array_new();
    FOR_EACH_POINTER (const struct test, member, test->members)
        add_to_view(test, member);
}

bool opening_observe(struct suite *suite, GError **error) {
    struct test *test = suite->observed = test_new(suite, TEST_WHOLE, NULL);
    set_view(test);
    set_options(test);
    FOR_EACH_POINTER (struct process, process, suite->trace->processes)
        if (process->flags & (PROCESS_FAULTED | PROCESS_INCIDENT))
            g_ptr_array_add(test->view.processes, process);
    const struct predict_options facts = {.jobs = test->options.predict.jobs, .facts_only = true};
    if (!analyse_view(test, &facts, error))
        return false;
    opening_file(test);
    return true;
}

bool opening_analyse(struct test *test, GError **error) {
    if (!test->view.processes) {
        set_view(test);
        set_options(test);
    }
    if (test->kind == TEST_WHOLE)
        borrow_analyses(test);
    else if (!(test->kind == TEST_CASE ? analyse_case(test, error) : analyse_process(test, error)))
        return false;
    if (!test->analyses)
        return true;
    test->ranking = ranking_new(test);
    test->stage = STAGE_ANALYSED;
    return !test->faulted || opening_control(test, error);
}

void opening_file(struct test *test) {
    // The first run's faults come again in re-runs that include other processes, and the campaign
    // has to know that they are not new.
    if (test->kind == TEST_CHILD || test_runs_command(test))
        add_to_view(test, test->suite->observed);
    test->campaign = campaign_new(&test->view, test->analyses, &test->options, test->suite->report);
    test->stage = STAGE_DONE;
}

bool opening_control(struct test *test, GError **error) {
    bool needs_control = !test_runs_command(test) && test->kind != TEST_CASE;
    struct run *control = needs_control ? control_run(test) : NULL;
    if (needs_control && !control)
        return true;
    // A first run that crashed does not say how, or when, the test ought to end.
    if (control && test->options.first.status < 0 && !control->result.stopped_early) {
        test->options.first.status = control->result.status;
        test->options.first.seconds = MAX(test->options.first.seconds, control->result.seconds);
    }
    opening_file(test);
    test->searcher = searcher_new(test->campaign, control);
    if (control)
        reruns_discard(test->controls, control);
    ranking_update(test->ranking);
    test->stage = STAGE_CONFIRMING;
    return !test->faulted || triage_run(test->campaign->triage, test->faulted, error);
}
