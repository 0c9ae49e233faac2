#include "predict/search/search.h"

#include "predict/explain/explain.h"
#include "predict/search/decide.h"

enum {
    // In one group. Past these, its candidates are still refuted cheaply, or else left undecided.
    MAX_FAILED_RUNS = 64,
    MAX_UNDECIDED = 2,

    WIDEST_WINDOW = 1 << 14,
    // All of a model's queries together may take this many time-outs.
    TIME_OUTS_IN_ALL = 12,

    // The bounded try for other links.
    EXTRA_GROUPS = 24,
    EXTRA_IN_GROUP = 2,
    EXTRA_WINDOW = 192,
};

struct group {
    site_id use, free;
    GArray *candidates;
    GArray *open, *unlinked; // those that the cheap tiers left, by their verdict
    bool gets_extra;
    uint64_t undecided;
    struct prediction *prediction;
};

struct search {
    const struct model *model;
    const struct predict_options *options;
    bool maximal;
    int64_t deadline;
};

bool search_is_in_shard(const struct predict_options *options, site_id free) {
    return !options->shards || site_context(free) % options->shards == options->shard - 1;
}

static guint group_hash(const void *group) {
    return g_int64_hash(&((const struct group *)group)->use) * 31 +
           g_int64_hash(&((const struct group *)group)->free);
}

static gboolean group_equal(const void *a, const void *b) {
    const struct group *left = a, *right = b;
    return left->use == right->use && left->free == right->free;
}

static void group_free(struct group *group) {
    g_array_unref(group->candidates);
    g_array_unref(group->open);
    g_array_unref(group->unlinked);
    g_free(group);
}

static GArray *candidates_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(struct candidate));
}

static void add_candidate(const struct model *model, GHashTable *index, GPtrArray *groups,
                          struct candidate candidate) {
    struct group key = {model->nodes[candidate.use].site,
                        .free = model->nodes[candidate.free].site};
    struct group *group = g_hash_table_lookup(index, &key);
    if (!group) {
        group = g_new(struct group, 1);
        *group = (struct group){key.use, key.free, candidates_new(), candidates_new(),
                                .unlinked = candidates_new()};
        g_hash_table_add(index, group);
        g_ptr_array_add(groups, group);
    }
    g_array_append_val(group->candidates, candidate);
}

static uint64_t form_groups(const struct search *search, GPtrArray *groups) {
    const struct model *model = search->model;
    g_autoptr(GHashTable) index = g_hash_table_new(group_hash, group_equal);
    uint64_t count = 0;
    for (const struct op *op = model->ops; op < model->ops + model->op_count; op++) {
        bool is_use = op->kind == OP_USE || op->kind == OP_STALE;
        struct candidate candidate = {
            op->node, is_use ? model_block(model, op->object)->free_node : NONE, op->other + 1};
        if (candidate.free == NONE ||
            !search_is_in_shard(search->options, model->nodes[candidate.free].site))
            continue;
        count++;
        uint32_t previous = model->nodes[candidate.use].previous;
        if (!candidate_excludes(model, model->forced, candidate, candidate.free) &&
            (previous == NONE || !candidate_excludes(model, model->forced, candidate, previous)))
            add_candidate(model, index, groups, candidate);
    }
    return count;
}

static enum verdict decide_cheaply(const struct search *search, const struct group *group,
                                   struct candidate candidate, GArray *schedule) {
    if (group->open->len >= MAX_FAILED_RUNS)
        return refute_with_recorded_links(search->model, candidate);
    enum verdict verdict = decide_with_recorded_links(search->model, candidate, schedule);
    bool tries_other_links =
        verdict == VERDICT_NEEDS_OTHER_LINKS && group->unlinked->len < MAX_FAILED_RUNS;
    return tries_other_links && refute_with_any_links(search->model, candidate) ? VERDICT_REFUTED
                                                                                : verdict;
}

static void try_cheaply(void *data, void *state) {
    struct group *group = data;
    const struct search *search = state;
    g_autoptr(GArray) schedule = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (unsigned i = 0; i < group->candidates->len && !group->prediction; i++) {
        struct candidate candidate = g_array_index(group->candidates, struct candidate, i);
        if (candidate.use > candidate.free && !candidate.barred) {
            group->prediction = explain_fault(search->model, candidate);
            break;
        }
        enum verdict verdict = decide_cheaply(search, group, candidate, schedule);
        if (verdict == VERDICT_FOUND)
            group->prediction = explain_schedule(search->model, candidate, schedule);
        else if (verdict != VERDICT_REFUTED)
            g_array_append_val(verdict == VERDICT_OPEN || search->maximal ? group->open
                                                                          : group->unlinked,
                               candidate);
    }
}

static enum verdict ask(const struct search *search, struct group *group,
                        struct candidate candidate, size_t widest, double seconds) {
    g_autoptr(GArray) schedule = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool has_time = g_get_monotonic_time() < search->deadline && group->undecided < MAX_UNDECIDED;
    enum verdict verdict =
        decide_by_solver(search->model, candidate, has_time ? widest : 0, seconds, schedule);
    if (verdict == VERDICT_FOUND)
        group->prediction = explain_schedule(search->model, candidate, schedule);
    return verdict;
}

static void try_solver(void *data, void *state) {
    struct group *group = data;
    const struct search *search = state;
    double seconds = search->options->solver_seconds;
    for (unsigned i = 0; i < group->open->len && !group->prediction; i++)
        group->undecided += ask(search, group, g_array_index(group->open, struct candidate, i),
                                WIDEST_WINDOW, seconds) == VERDICT_OPEN;
    unsigned extra = group->gets_extra ? MIN(group->unlinked->len, EXTRA_IN_GROUP) : 0;
    for (unsigned i = 0; i < extra && !group->prediction; i++)
        ask(search, group,
            g_array_index(group->unlinked, struct candidate, i ? group->unlinked->len - 1 : 0),
            EXTRA_WINDOW, seconds / 10);
}

static void for_all_groups(GPtrArray *groups, GFunc work, struct search *search) {
    if (search->options->jobs <= 1 || groups->len <= 1) {
        g_ptr_array_foreach(groups, work, search);
        return;
    }
    GThreadPool *pool = g_thread_pool_new(work, search, (int)search->options->jobs, TRUE, NULL);
    for (unsigned i = 0; i < groups->len; i++)
        g_thread_pool_push(pool, groups->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
}

static bool is_reported(const struct analysis *analysis, const struct group *group) {
    for (unsigned i = 0; i < analysis->predictions->len; i++) {
        const struct prediction *prediction = analysis->predictions->pdata[i];
        if (prediction->use.site == group->use && prediction->free.site == group->free)
            return true;
    }
    return false;
}

// A stale pointer names one block: the first at its address whose gap the use fits, unless its
// origin is known already.
static bool names_another_block(const struct prediction *prediction,
                                const struct analysis *analysis, unsigned earlier,
                                const GPtrArray *groups) {
    for (unsigned i = 0; i < earlier + groups->len; i++) {
        const struct prediction *other =
            i < earlier ? analysis->predictions->pdata[i]
                        : ((struct group *)groups->pdata[i - earlier])->prediction;
        if (other && other != prediction && other->use.recorded == prediction->use.recorded &&
            other->use.thread == prediction->use.thread &&
            other->free.recorded < other->use.recorded &&
            (i < earlier || other->free.recorded < prediction->free.recorded))
            return true;
    }
    return false;
}

static void collect(GPtrArray *groups, struct analysis *analysis) {
    g_autoptr(GPtrArray) dropped = g_ptr_array_new_with_free_func((GDestroyNotify)prediction_free);
    unsigned earlier = analysis->predictions->len;
    for (unsigned i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        if (!group->prediction)
            analysis->undecided += group->undecided;
        else
            g_ptr_array_add(names_another_block(group->prediction, analysis, earlier, groups)
                                ? dropped
                                : analysis->predictions,
                            group->prediction);
    }
}

uint64_t search_model(const struct model *model, const struct predict_options *options,
                      bool maximal, struct analysis *analysis) {
    struct search search = {model, options, maximal, 0};
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    uint64_t candidates = form_groups(&search, groups);
    for (unsigned i = groups->len; i--;)
        if (is_reported(analysis, groups->pdata[i]))
            g_ptr_array_remove_index(groups, i);
    for_all_groups(groups, try_cheaply, &search);
    for (unsigned i = 0, extra = 0; i < groups->len; i++) {
        struct group *group = groups->pdata[i];
        group->gets_extra = !group->prediction && group->unlinked->len && extra++ < EXTRA_GROUPS;
    }
    double patience = MAX(options->solver_seconds, 1) * TIME_OUTS_IN_ALL;
    search.deadline = g_get_monotonic_time() + (int64_t)MIN(patience * G_USEC_PER_SEC, 1e15);
    for_all_groups(groups, try_solver, &search);
    collect(groups, analysis);
    return candidates;
}
