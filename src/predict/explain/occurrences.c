// Counts, as the runtime will, how often each point's thread had been at its site before.
#include "predict/explain/steering.h"

struct counting {
    const struct analysis *analysis;
    GPtrArray *points; // in order of time
    unsigned resolved;
    GHashTable *tallies; // of struct plan_point, with the occurrences so far
};

static guint point_hash(const void *data) {
    const struct plan_point *point = data;
    return g_int64_hash(&point->site) + (guint)point->thread * 31;
}

static gboolean point_equal(const void *a, const void *b) {
    const struct plan_point *left = a, *right = b;
    return left->site == right->site && left->thread == right->thread && left->kind == right->kind;
}

static int compare_times(const void *a, const void *b) {
    return (int)((*(struct plan_point *const *)a)->occurrence -
                 (*(struct plan_point *const *)b)->occurrence);
}

static uint64_t key_of(const struct analysis *analysis, uint64_t thread) {
    return g_array_index(analysis->threads, struct thread_origin, thread).key;
}

static void add_point(struct counting *counting, struct plan_point *point) {
    if (!point->occurrence)
        return;
    g_ptr_array_add(counting->points, point);
    struct plan_point tally = {point->thread, point->site, .kind = point->kind};
    g_hash_table_add(counting->tallies, g_memdup2(&tally, sizeof tally));
}

static void add_plan(struct counting *counting, struct steering *steering, uint64_t process) {
    if (!steering)
        return;
    struct plan *plan = &steering->plan;
    plan->process = process;
    plan->trap.user = plan->trap.user ? key_of(counting->analysis, plan->trap.user - 1) : 0;
    add_point(counting, &plan->trap.armed);
    for (uint32_t i = 0; i < plan->order_count; i++) {
        add_point(counting, &plan->orders[i].first);
        add_point(counting, &plan->orders[i].then);
    }
}

static void resolve_until(struct counting *counting, uint32_t time) {
    for (; counting->resolved < counting->points->len; counting->resolved++) {
        struct plan_point *point = counting->points->pdata[counting->resolved];
        if (point->occurrence > time)
            return;
        const struct plan_point *tally = g_hash_table_lookup(counting->tallies, point);
        point->occurrence = tally->occurrence + 1;
        point->thread = key_of(counting->analysis, point->thread);
    }
}

static void count_events(void *state, const struct event *events, size_t count) {
    struct counting *counting = state;
    for (const struct event *event = events; event < events + count; event++) {
        if (!plan_counts(event))
            continue;
        resolve_until(counting, event->time);
        struct plan_point point = {event->thread, event_site(event),
                                   .kind = plan_kind(event->kind)};
        struct plan_point *tally = g_hash_table_lookup(counting->tallies, &point);
        if (tally)
            tally->occurrence++;
    }
}

bool steering_resolve(struct analysis *analysis, const struct process *process, GError **error) {
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(point_hash, point_equal, g_free, NULL);
    struct counting counting = {analysis, points, 0, tallies};
    for (unsigned i = 0; i < analysis->predictions->len; i++)
        add_plan(&counting, ((struct prediction *)analysis->predictions->pdata[i])->steering,
                 process->key);
    for (unsigned i = 0; i < analysis->guesses->len; i++)
        add_plan(&counting, ((struct guess *)analysis->guesses->pdata[i])->steering, process->key);
    if (!points->len)
        return true;
    g_ptr_array_sort(points, compare_times);
    uint32_t last = ((struct plan_point *)points->pdata[points->len - 1])->occurrence;
    return stream_events(process, last, count_events, &counting, error);
}
