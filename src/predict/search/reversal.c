// One sweep in recorded order marks the nodes that are "late": those that must follow a start, such
// as that of a stuck section. Besides the cut's order, a write must follow a late read of the value
// that it replaces, and a free a late use of its block.
#include "predict/search/refute.h"

enum { LOOK_BACK = 256, HAND_OVERS = 64 };

struct sweep {
    const struct cut *cut;
    const struct model *model;
    uint32_t start;
    uint32_t *late_from; // by thread: its first late node + 1, or 0
    GArray *late_threads;
};

static bool is_late(const struct sweep *sweep, uint32_t node) {
    uint32_t from = sweep->late_from[sweep->model->nodes[node].thread];
    return from && node + 1 >= from;
}

static void mark_late(struct sweep *sweep, uint32_t node) {
    uint32_t thread = sweep->model->nodes[node].thread;
    sweep->late_from[thread] = node + 1;
    g_array_append_val(sweep->late_threads, thread);
}

// The last node in the cut that relies on what an operation saw.
static uint32_t last_reliance(const struct sweep *sweep, const struct op *op) {
    return op->flags & OP_GUARD ? MIN(op->other, cut_last(sweep->cut, op_thread(sweep->model, op)))
                                : op->node;
}

static bool must_come_first(const struct sweep *sweep, const struct op *earlier,
                            const struct op *op) {
    if (op->kind == OP_FREE)
        return earlier->kind == OP_USE;
    bool keeps_writer = earlier->flags & OP_FORCED || sweep->cut->order == sweep->model->pinned;
    if (earlier->kind == OP_READ ? !keeps_writer : !(earlier->flags & OP_GUARD))
        return false;
    uint32_t source = earlier->kind == OP_READ ? op_source(sweep->model, earlier) : earlier->node;
    return source == NONE || model_orders(sweep->model, sweep->cut->order, source, op->node);
}

static bool destroys_late_need(const struct sweep *sweep, const struct op *op) {
    const struct model *model = sweep->model;
    uint32_t at = model_place_on_object(model, op), first = model->objects[op->object].first;
    for (unsigned older = 0; at-- > first && older < LOOK_BACK;) {
        const struct op *earlier = &model->ops[model->object_ops[at]];
        older += earlier->node < sweep->start;
        if (!cut_has(sweep->cut, earlier->node))
            continue;
        if (is_late(sweep, last_reliance(sweep, earlier)) && must_come_first(sweep, earlier, op))
            return true;
        if (earlier->kind == OP_WRITE && op_thread(model, earlier) == op_thread(model, op))
            break;
    }
    return false;
}

static bool becomes_late(const struct sweep *sweep, uint32_t node) {
    const struct model *model = sweep->model;
    for (unsigned i = 0; i < sweep->late_threads->len; i++) {
        uint32_t thread = g_array_index(sweep->late_threads, uint32_t, i);
        if (order_reach_at(sweep->cut->order, model->nodes[node].thread, node + 1, thread) >=
            sweep->late_from[thread])
            return true;
    }
    FOR_EACH_OP (op, model, node)
        if ((op->kind == OP_WRITE || op->kind == OP_FREE) && destroys_late_need(sweep, op))
            return true;
    return false;
}

static bool is_in_rival_section(const struct model *model, uint32_t node, const struct op *stuck) {
    for (int side = 0; side < 2; side++)
        FOR_EACH_HELD (hold, model, side ? node : model->nodes[node].previous)
            if (op_thread(model, &model->ops[hold->lock]) != op_thread(model, stuck) &&
                locks_conflict(&model->ops[hold->lock], stuck))
                return true;
    return false;
}

// Past the last rival section in the cut, there is no cycle to find.
static uint32_t end_of_rivals(const struct cut *cut, const struct op *stuck) {
    const struct model *model = cut->model;
    for (uint32_t at = model->objects[stuck->object + 1].first; at--;) {
        const struct op *op = &model->ops[model->object_ops[at]];
        if (op == stuck)
            break;
        if (op->kind != OP_BUSY && cut_has(cut, op->node))
            return op->kind == OP_LOCK ? cut_end(cut) : op->node + 1; // it may still be open
    }
    return 0;
}

static struct sweep sweep_new(const struct cut *cut, uint32_t start) {
    struct sweep sweep = {cut, cut->model, start, g_new0(uint32_t, cut->model->threads),
                          g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    mark_late(&sweep, start);
    return sweep;
}

static void sweep_free(struct sweep *sweep) {
    g_free(sweep->late_from);
    g_array_unref(sweep->late_threads);
}

// Takes in the next node, and says whether it is in the cut and late.
static bool sweep_over(struct sweep *sweep, uint32_t node) {
    if (!cut_has(sweep->cut, node))
        return false;
    if (!is_late(sweep, node) && becomes_late(sweep, node))
        mark_late(sweep, node);
    return is_late(sweep, node);
}

// The section that was open when `lock` was taken and that has ended since, as in hand-over-hand
// locking.
static const struct op *handed_over_from(const struct cut *cut, const struct op *lock) {
    const struct model *model = cut->model;
    FOR_EACH_HELD (hold, model, model->nodes[lock->node].previous) {
        const struct op *outer = &model->ops[hold->lock];
        if (outer->link != NONE && cut_has(cut, op_source(model, outer)))
            return outer;
    }
    return NULL;
}

// Whether a late node is in a rival of the section. Such a node follows all of the section, and so
// is late in `next`, the sweep of the one that it hands over to.
static bool has_late_rival(const struct cut *cut, const struct op *lock, struct sweep *next,
                           unsigned depth) {
    uint32_t end = end_of_rivals(cut, lock);
    struct sweep sweep = sweep_new(cut, lock->node);
    const struct op *outer = end && depth < HAND_OVERS ? handed_over_from(cut, lock) : NULL;
    if (outer)
        has_late_rival(cut, outer, &sweep, depth + 1);
    bool is_found = false;
    for (uint32_t node = lock->node + 1; node < end && (next || !is_found); node++) {
        if (!sweep_over(&sweep, node) || !is_in_rival_section(cut->model, node, lock))
            continue;
        is_found = true;
        if (next && !is_late(next, node))
            mark_late(next, node);
    }
    sweep_free(&sweep);
    return is_found;
}

bool refute_by_reversal(const struct cut *cut, const struct op *stuck) {
    return has_late_rival(cut, stuck, NULL, 0);
}

bool must_follow(const struct cut *cut, uint32_t start, uint32_t node) {
    struct sweep sweep = sweep_new(cut, start);
    for (uint32_t at = start + 1; at <= node && !is_late(&sweep, node); at++)
        sweep_over(&sweep, at);
    bool follows = is_late(&sweep, node);
    sweep_free(&sweep);
    return follows;
}
