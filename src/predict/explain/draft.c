#include "predict/explain/draft.h"

enum { MAX_REVERSALS = 32, MAX_KEPT_ORDERS = 32 };

// An object's latest operations that the next may conflict with.
struct recent {
    const struct op *change, *read;
};

struct conflict_search {
    const struct model *model;
    GArray *conflicts;
    GHashTable *latest; // two threads -> the latest node of one that the other follows, + 1
    const struct op **older_reads; // by operation: the read before it since the last change
};

static void add_conflict(struct conflict_search *search, const struct op *first,
                         const struct op *then) {
    const struct model *model = search->model;
    if (!first || op_thread(model, first) == op_thread(model, then))
        return;
    void *pair = (void *)((uint64_t)op_thread(model, first) * MAX_THREADS + op_thread(model, then));
    bool is_reads_from = (first->kind == OP_WRITE && then->kind == OP_READ) ||
                         (first->kind == OP_POST && then->kind == OP_TAKE);
    bool is_implied = GPOINTER_TO_UINT(g_hash_table_lookup(search->latest, pair)) > first->node;
    if (is_implied && !is_reads_from)
        return;
    if (!is_implied)
        g_hash_table_insert(search->latest, pair, GUINT_TO_POINTER(first->node + 1));
    g_array_append_val(search->conflicts,
                       ((struct conflict){first->node, then->node, is_reads_from}));
}

static void note_op(struct conflict_search *search, struct recent *recent, const struct op *op) {
    if (op->kind == OP_READ || op->kind == OP_WRITE || op->kind == OP_LOCK || op->kind == OP_TAKE ||
        op->kind == OP_BUSY)
        add_conflict(search, recent->change, op);
    if (op->kind == OP_READ || op->kind == OP_BUSY) {
        search->older_reads[op - search->model->ops] = recent->read;
        recent->read = op;
        return;
    }
    for (const struct op *read = recent->read;
         read && (op->kind == OP_WRITE || op->kind == OP_UNLOCK);
         read = search->older_reads[read - search->model->ops])
        add_conflict(search, read, op);
    *recent = (struct recent){op, NULL};
}

GArray *conflicts_of(const struct model *model, const GArray *schedule) {
    g_autofree struct recent *objects = g_new0(struct recent, model->object_count);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autofree const struct op **older_reads = g_new(const struct op *, model->op_count);
    struct conflict_search search = {model, ARRAY_OF(struct conflict), latest, older_reads};
    for (unsigned i = 0; i + 1 < schedule->len; i++)
        FOR_EACH_OP (op, model, g_array_index(schedule, uint32_t, i))
            if (op->object != NONE && op->kind != OP_DEAD)
                note_op(&search, &objects[op->object], op);
    return search.conflicts;
}

static struct draft_point point_of(const struct model *model, uint32_t node) {
    if (node == NONE)
        return (struct draft_point){0};
    const struct node *step = &model->nodes[node];
    return (struct draft_point){step->thread, position_time(step->position), step->site,
                                plan_kind(step->kind)};
}

// Makes node `then` wait for node `first` or, if that is NONE, for the user to reach its use. Does
// nothing if a plan cannot name the nodes, or is full.
static void draft_add(struct plan_draft *draft, const struct model *model, uint32_t first,
                      uint32_t then) {
    if (then != NONE && model->nodes[then].is_point &&
        (first == NONE || model->nodes[first].is_point) && draft->order_count < PLAN_MAX_ORDERS)
        draft->orders[draft->order_count++] =
            (struct draft_order){point_of(model, first), point_of(model, then)};
}

static void add_latest(struct plan_draft *draft, const struct model *model, const GArray *conflicts,
                       bool reversed, unsigned limit) {
    limit += draft->order_count;
    for (unsigned i = conflicts->len; i-- && draft->order_count < limit;) {
        const struct conflict *conflict = &g_array_index(conflicts, struct conflict, i);
        if ((conflict->first > conflict->then) == reversed)
            draft_add(draft, model, conflict->first, conflict->then);
    }
}

// Each thread but the user stops where the schedule leaves it.
static void add_stops(struct plan_draft *draft, const struct model *model, const GArray *schedule,
                      uint32_t user) {
    g_autofree uint32_t *next = g_memdup2(model->first_nodes, model->threads * sizeof *next);
    for (unsigned i = 0; i < schedule->len; i++) {
        const struct node *node = &model->nodes[g_array_index(schedule, uint32_t, i)];
        next[node->thread] = node->next;
    }
    for (uint32_t thread = 0; thread < model->threads; thread++) {
        uint32_t node = next[thread];
        while (node != NONE && !model->nodes[node].is_point)
            node = model->nodes[node].next;
        if (thread != user)
            draft_add(draft, model, NONE, node);
    }
}

static uint32_t later_point(const struct model *model, uint32_t thread, uint32_t known,
                            uint32_t node) {
    const struct node *step = &model->nodes[node];
    return step->thread == thread && step->is_point && (known == NONE || node > known) ? node
                                                                                       : known;
}

// The thread's last store that another thread reads in the schedule; NONE if there is none. The
// reduction has turned some such reads into plain order.
static uint32_t last_store_read(const struct model *model, const GArray *schedule,
                                const GArray *conflicts, uint32_t thread) {
    uint32_t store = NONE;
    FOR_EACH_IN (const struct conflict, conflict, conflicts)
        if (conflict->is_reads_from)
            store = later_point(model, thread, store, conflict->first);
    FOR_EACH_IN (const uint32_t, node, schedule)
        FOR_EACH_OP (op, model, *node)
            if (op->kind == OP_AFTER)
                store = later_point(model, thread, store, op->other);
    return store;
}

// The user's step that arms the trap: its last synchronisation before the use, because the number
// of logged accesses varies more from run to run. If another thread reads a later store of the
// user's, it is that store, so that the trap cannot hold it back.
static uint32_t last_synchronisation(const struct model *model, const GArray *schedule,
                                     const GArray *conflicts, uint32_t node) {
    uint32_t store = last_store_read(model, schedule, conflicts, model->nodes[node].thread);
    do
        node = model->nodes[node].previous;
    while (node != NONE && node != store &&
           (!model->nodes[node].is_point || model->nodes[node].kind == EVENT_READ ||
            model->nodes[node].kind == EVENT_WRITE));
    return node;
}

// The site of a lock that is held at the use, and that the schedule makes the user take later than
// it did; 0 if there is none.
static site_id deferred_lock(const struct model *model, const GArray *conflicts, uint32_t use) {
    FOR_EACH_IN (const struct conflict, conflict, conflicts) {
        FOR_EACH_HELD (hold, model,
                       conflict->first > conflict->then ? model->nodes[use].previous : NONE)
            if (model->ops[hold->lock].node == conflict->then && lock_address(model, hold))
                return model->nodes[conflict->then].site;
    }
    return 0;
}

struct plan_draft *draft_for_schedule(const struct model *model,
                                      const struct prediction *prediction, const GArray *schedule,
                                      const GArray *conflicts) {
    struct plan_draft *draft = g_new0(struct plan_draft, 1);
    uint32_t use = g_array_index(schedule, uint32_t, schedule->len - 1);
    add_latest(draft, model, conflicts, true, MAX_REVERSALS);
    draft->reversals = draft->order_count;
    add_latest(draft, model, conflicts, false, MAX_KEPT_ORDERS);
    add_stops(draft, model, schedule, prediction->use.thread);
    draft->trap = (struct draft_trap){
        .alloc = prediction->alloc.site,
        .use = prediction->use.site,
        .free = prediction->free.site,
        .lock = deferred_lock(model, conflicts, use),
        .user = prediction->use.thread + 1,
        .armed = point_of(model, last_synchronisation(model, schedule, conflicts, use))};
    return draft;
}
