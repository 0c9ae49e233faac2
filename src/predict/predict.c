#include "predict/predict.h"

#include "predict/events/facts.h"
#include "predict/explain/draft.h"
#include "predict/filter/filter.h"
#include "predict/reuse/check_stale.h"
#include "predict/reuse/origins.h"
#include "predict/search/search.h"
#include "predict/suspects/suspects.h"

enum {
    // A trace of up to this many events skips the streaming filter. The search gets all of it, and
    // may let a read take any write of equal value.
    SMALL_TRACE = 30000,
    // In steps: how much of a longer trace is loaded around the filter's suspects.
    SCOPE_MARGIN = 20000,
    USUAL_SCOPE = 1 << 20,
    WIDEST_SCOPE = 1 << 23,
    MAX_SCOPES = 32,
    EVENTS_IN_A_MICROSECOND = 25, // about how fast a trace is read
};

static const double FIRST_PROGRESS_SECONDS = 1, PROGRESS_SECONDS = 0.25;

struct job {
    const struct process *process;
    const struct predict_options *options;
    struct search_options search;
    struct facts facts;
    bool may_reuse, has_suspects;
    struct filter *filter;
    struct origins *origins;
    gint64 deadline;
    _Atomic uint64_t events_read;
    GError *error;
};

// The facts of the run, and the plans of predictions, take a pass over the trace that cannot be cut
// short. So the rest of the work ends earlier by the time of one pass.
static gint64 deadline_for(const struct process *process, gint64 deadline) {
    return deadline ? MAX(deadline - (gint64)(process->events / EVENTS_IN_A_MICROSECOND), 1) : 0;
}

// Ask only when there is work left, because a yes is recorded in the analysis.
static bool is_cut_off(struct job *job) {
    bool is_late = deadline_has_passed(job->deadline);
    job->facts.analysis->cut_off = MAX(job->facts.analysis->cut_off, is_late);
    return is_late;
}

static void stop_filtering(struct job *job) {
    g_clear_pointer(&job->origins, origins_free);
    if (!job->filter)
        return;
    struct analysis *analysis = job->facts.analysis;
    g_autoptr(GArray) left = filter_finish(g_steal_pointer(&job->filter), &analysis->candidates);
    analysis->candidates *= job->options->shard <= 1;
    analysis->cut_off += left->len;
}

static void survey(void *state, const struct event *events, size_t count) {
    struct job *job = state;
    if ((job->filter || job->origins) && is_cut_off(job))
        stop_filtering(job);
    for (const struct event *event = events; event < events + count; event++) {
        facts_add(&job->facts, event);
        if (job->origins)
            origins_add(job->origins, event);
        if (job->filter)
            filter_add(job->filter, event, (size_t)(events + count - event - 1));
    }
    job->events_read += count;
}

static struct model *load_scope(struct job *job, struct model_scope scope) {
    scope.deadline = job->deadline;
    struct model *model = model_load(job->process, &scope, &job->error);
    job->facts.analysis->cut_off += !model && !job->error;
    return model;
}

// Searches the same candidates again, so those that stay undecided are not counted twice.
static void search_split_counters(struct job *job, struct model_scope scope, uint64_t undecided) {
    struct analysis *analysis = job->facts.analysis;
    struct search_options options = job->search;
    options.maximal = false;
    scope.splits_counters = true;
    struct model *model = load_scope(job, scope);
    if (!model)
        return;
    uint64_t before = analysis->undecided;
    analysis->undecided = undecided;
    search_model(model, &options, analysis);
    analysis->undecided = MAX(analysis->undecided, before);
    model_free(model);
}

static uint64_t search_scope(struct job *job, const struct model_scope *scope) {
    struct model *model = load_scope(job, *scope);
    if (!model)
        return 0;
    uint64_t undecided = job->facts.analysis->undecided;
    uint64_t candidates = search_model(model, &job->search, job->facts.analysis);
    bool has_counters = model->has_counters;
    model_free(model);
    if (has_counters && candidates)
        search_split_counters(job, *scope, undecided);
    return candidates;
}

static void find_suspects(struct job *job) {
    if (!job->has_suspects)
        suspects_find(job->facts.analysis, job->process, job->options->deadline, &job->error);
    job->has_suspects = true;
}

static uint32_t scope_start(uint32_t time) {
    return time > SCOPE_MARGIN ? time - SCOPE_MARGIN : 1;
}

// These frees get no model. The filter does not know the sites of their uses, but the finder of
// suspects does.
static void leave_undecided(struct job *job, const GArray *frees, unsigned first, unsigned end) {
    struct analysis *analysis = job->facts.analysis;
    if (first == end || job->error)
        return;
    analysis->undecided += end - first;
    find_suspects(job);
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    for (unsigned i = first; i < end; i++)
        g_hash_table_add(sites, (void *)g_array_index(frees, struct uncleared_free, i).free_site);
    FOR_EACH_IN (const struct suspect, suspect, analysis->suspects)
        if (suspect->is_same_block && g_hash_table_contains(sites, (void *)suspect->free))
            g_array_append_val(analysis->undecided_sites, *suspect);
}

// Takes as many suspects, from the first on, as fit in one scope, and returns the next.
static unsigned search_suspects(struct job *job, const GArray *suspects, unsigned first) {
    g_autoptr(GHashTable) frees = g_hash_table_new(NULL, NULL);
    struct model_scope scope = {UINT32_MAX, 0, frees, .reduce = true};
    unsigned next = first;
    for (; next < suspects->len; next++) {
        const struct uncleared_free *suspect =
            &g_array_index(suspects, struct uncleared_free, next);
        uint32_t start =
            MIN(scope.first_time, scope_start(MIN(suspect->use_time, suspect->free_time)));
        uint32_t end =
            MAX(scope.last_time, MAX(suspect->use_time, suspect->free_time) + SCOPE_MARGIN);
        if (next > first &&
            end - start > MAX(USUAL_SCOPE, scope.last_time - scope.first_time + SCOPE_MARGIN))
            break;
        scope.first_time = start;
        scope.last_time = end;
        g_hash_table_add(frees, GUINT_TO_POINTER(suspect->free_time));
    }
    if (scope.last_time - scope.first_time > WIDEST_SCOPE)
        leave_undecided(job, suspects, first, next);
    else
        search_scope(job, &scope);
    return next;
}

static void search_all_suspects(struct job *job) {
    struct analysis *analysis = job->facts.analysis;
    g_autoptr(GArray) all = filter_finish(job->filter, &analysis->candidates);
    g_autoptr(GArray) suspects = ARRAY_OF(struct uncleared_free);
    FOR_EACH_IN (const struct uncleared_free, suspect, all)
        if (search_is_in_shard(&job->search, suspect->free_site))
            g_array_append_val(suspects, *suspect);
    // Every shard filters the whole trace, and the first counts for all.
    analysis->candidates *= job->options->shard <= 1;
    unsigned next = 0;
    for (int scopes = 0; next < suspects->len && scopes < MAX_SCOPES && !job->error; scopes++) {
        if (is_cut_off(job)) {
            analysis->cut_off += suspects->len - next;
            return;
        }
        next = search_suspects(job, suspects, next);
    }
    leave_undecided(job, suspects, next, suspects->len);
}

static void predict_process(struct job *job) {
    const struct process *process = job->process;
    struct analysis *analysis = job->facts.analysis;
    bool predicts = process->threads > 1 && !job->options->facts_only;
    gint64 otherwise = job->options->stop_requests ? DISTANT_DEADLINE : 0;
    job->deadline = deadline_for(process, job->options->deadline ?: otherwise);
    if (predicts && !process->exact && process->events > SMALL_TRACE)
        job->filter = filter_new(process->threads);
    if (predicts && job->may_reuse)
        job->origins = origins_new(analysis, job->filter);
    if (stream_events(process, MAX_TIME, survey, job, &job->error) &&
        check_stale_uses(analysis, process, &job->error))
        facts_find_blocks(analysis, process, &job->error);
    g_clear_pointer(&job->origins, origins_free);
    if (!job->error && process->threads > 1 && job->options->finds_suspects)
        find_suspects(job);
    if (job->filter)
        search_all_suspects(job);
    else if (!job->error && predicts && !is_cut_off(job))
        analysis->candidates =
            search_scope(job, &(struct model_scope){1, MAX_TIME, .reduce = true});
    if (!job->error)
        drafts_resolve(analysis, process, &job->error);
}

static void work(void *job, void *finished) {
    predict_process(job);
    g_async_queue_push(finished, job);
}

static void await_jobs(const struct job *jobs, unsigned count, GAsyncQueue *finished,
                       const struct predict_options *options) {
    g_autoptr(GTimer) timer = g_timer_new();
    double next_call = FIRST_PROGRESS_SECONDS;
    for (unsigned left = count; left;) {
        if (options->stop_requests && options->stop_requests())
            deadlines_pass_now();
        left -= g_async_queue_timeout_pop(finished, (guint64)(PROGRESS_SECONDS * G_USEC_PER_SEC)) !=
                NULL;
        struct predict_progress progress = {.seconds = g_timer_elapsed(timer, NULL),
                                            .is_finished = !left};
        bool is_due = left ? progress.seconds >= next_call : next_call > FIRST_PROGRESS_SECONDS;
        if (!options->on_progress || !is_due)
            continue;
        for (unsigned i = 0; i < count; i++) {
            progress.events += jobs[i].process->events;
            progress.events_read += jobs[i].events_read;
        }
        options->on_progress(&progress);
        next_call = progress.seconds + PROGRESS_SECONDS;
    }
}

GPtrArray *predict_trace(const struct trace *trace, const struct predict_options *options,
                         GError **error) {
    unsigned count = trace->processes->len, workers = CLAMP(count, 1, MAX(options->jobs, 1));
    g_autofree struct job *jobs = g_new0(struct job, count);
    g_autoptr(GPtrArray) analyses = g_ptr_array_new_with_free_func((GDestroyNotify)analysis_free);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    GThreadPool *pool = g_thread_pool_new(work, finished, (int)workers, TRUE, NULL);
    for (unsigned i = 0; i < count; i++) {
        const struct process *process = trace->processes->pdata[i];
        jobs[i] = (struct job){process,
                               options,
                               {options->solver_seconds, options->jobs / workers, options->shard,
                                options->shards, process->exact},
                               .facts.analysis = analysis_new(process->threads)};
        jobs[i].may_reuse = trace->reuse_heap || !trace->command;
        g_ptr_array_add(analyses, jobs[i].facts.analysis);
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    await_jobs(jobs, count, finished, options);
    g_thread_pool_free(pool, FALSE, TRUE);
    bool is_damaged = false;
    for (unsigned i = 0; i < count; i++)
        if (jobs[i].error) {
            g_propagate_error(is_damaged ? NULL : error, jobs[i].error);
            is_damaged = true;
        }
    return is_damaged ? NULL : g_steal_pointer(&analyses);
}
