#include "predict/search/refute.h"

enum {
    LARGEST_COUNTED = 512, // supply is counted for objects with at most this many operations
    // The search for a write that hides a value: how far back in the user's thread, and on from
    // there.
    LATEST_STEPS = 32,
    NEXT_READS = 8,
};

struct supply {
    unsigned count;
    uint32_t node; // the last counted; NONE for the initial value
};

// The reader's own latest sight of another value.
static const struct op *own_earlier_change(const struct model *model, const struct op *read) {
    const struct op *change = NULL;
    FOR_EACH_OP_ON (op, model, read->object)
        if (op < read && op_thread(model, op) == op_thread(model, read) &&
            (op->kind == OP_WRITE || (op->flags & OP_KNOWN && op->value != read->value)))
            change = op;
    return change;
}

// A section that stays open comes after every other thread's on its lock.
static bool is_locked_away(const struct cut *cut, const struct op *write, const struct op *read) {
    const struct model *model = cut->model;
    for (unsigned i = 0; i < cut->stuck->len; i++) {
        const struct op *stuck = &model->ops[g_array_index(cut->stuck, uint32_t, i)];
        if (op_thread(model, stuck) != op_thread(model, write) || stuck->node > write->node ||
            op_thread(model, stuck) == op_thread(model, read))
            continue;
        FOR_EACH_HELD (hold, model, read->node)
            if (locks_conflict(stuck, &model->ops[hold->lock]))
                return true;
    }
    return false;
}

// `change` is NULL, or comes before the read and hides all that must come before itself.
static struct supply writers_for(const struct cut *cut, const struct op *read,
                                 const struct op *change) {
    const struct model *model = cut->model;
    const struct object *variable = &model->objects[read->object];
    struct supply supply = {!change && variable->has_initial && variable->value == read->value,
                            NONE};
    FOR_EACH_OP_ON (op, model, read->object)
        if (op->kind == OP_WRITE && op->flags & OP_KNOWN && op->value == read->value &&
            !cut_excludes(cut, op->node) && !(op > read && op->node == read->node) &&
            !model_orders(model, cut->order, read->node, op->node) &&
            !(change && model_orders(model, cut->order, op->node, change->node)) &&
            !is_locked_away(cut, op, read))
            supply = (struct supply){supply.count + 1, op->node};
    return supply;
}

static struct supply signals_for(const struct cut *cut, const struct op *wake) {
    struct supply supply = {0, NONE};
    FOR_EACH_OP_ON (op, cut->model, wake->object)
        if (op->kind == OP_SIGNAL && !cut_excludes(cut, op->node) &&
            !model_orders(cut->model, cut->order, op->node, wake->other) &&
            !model_orders(cut->model, cut->order, wake->node, op->node))
            supply = (struct supply){supply.count + 1, op->node};
    return supply;
}

static bool has_enough_posts(const struct cut *cut, uint32_t semaphore) {
    int64_t count = (int64_t)cut->model->objects[semaphore].value;
    FOR_EACH_OP_ON (op, cut->model, semaphore)
        count += (op->kind == OP_POST && !cut_excludes(cut, op->node)) -
                 (op->kind == OP_TAKE && cut_has(cut, op->node));
    return count >= 0;
}

// False if nothing that can run before the use could serve the operation. If just one can, it joins
// the cut.
static bool find_supply(struct cut *cut, const struct op *op, bool *has_grown) {
    bool is_open =
        op->kind == OP_READ ? !(op->flags & OP_FORCED) : op->kind == OP_WAKE || op->kind == OP_TAKE;
    const struct object *objects = cut->model->objects;
    if (!is_open || objects[op->object + 1].first - objects[op->object].first > LARGEST_COUNTED)
        return true;
    if (op->kind == OP_TAKE)
        return has_enough_posts(cut, op->object);
    struct supply supply = op->kind == OP_READ
                               ? writers_for(cut, op, own_earlier_change(cut->model, op))
                               : signals_for(cut, op);
    if (supply.count == 1 && supply.node != NONE && !cut_has(cut, supply.node)) {
        cut_add(cut, supply.node);
        *has_grown = true;
    }
    return supply.count;
}

// What was recorded before the use can keep whatever served it.
static bool is_supplied(struct cut *cut, bool *has_grown) {
    for (uint32_t node = MIN(cut->candidate.use, cut->candidate.barred - 1) + 1, end = cut_end(cut);
         node < end; node++)
        if (cut_has(cut, node))
            FOR_EACH_OP (op, cut->model, node)
                if (!find_supply(cut, op, has_grown))
                    return false;
    return true;
}

// Of two sections on one lock, the one that must follow any of the other follows all of it.
static bool read_follows(const struct cut *cut, const struct op *write, const struct op *read) {
    const struct model *model = cut->model;
    FOR_EACH_HELD (writers, model, write->node)
        FOR_EACH_HELD (readers, model, read->node) {
            const struct op *first = &model->ops[writers->lock], *then = &model->ops[readers->lock];
            uint32_t end = MIN(op_source(model, then), cut_last(cut, op_thread(model, read)));
            if (locks_conflict(first, then) && must_follow(cut, first->node, end))
                return true;
        }
    return must_follow(cut, write->node, read->node);
}

// Another thread has to read the variable after this write, and nothing can then give it its value.
static bool starves_read(const struct cut *cut, const struct op *write) {
    const struct model *model = cut->model;
    uint32_t end = cut_end(cut), tries = 0;
    for (uint32_t at = model_place_on_object(model, write) + 1;
         at < model->objects[write->object + 1].first && tries < NEXT_READS; at++) {
        const struct op *read = &model->ops[model->object_ops[at]];
        if (read->node >= end)
            break;
        if (read->kind != OP_READ || !(read->flags & OP_KNOWN) || read->value == write->value ||
            op_thread(model, read) == cut->user || !cut_has(cut, read->node))
            continue;
        if (!writers_for(cut, read, write).count && read_follows(cut, write, read))
            return true;
        tries++;
    }
    return false;
}

// As when the user has set a hazard pointer, or a count, that the freeing side must find clear.
static bool user_bars_the_way(const struct cut *cut) {
    const struct model *model = cut->model;
    uint32_t node = model->nodes[cut->candidate.use].previous;
    for (int steps = 0; node != NONE && steps < LATEST_STEPS;
         steps++, node = model->nodes[node].previous)
        FOR_EACH_OP (op, model, node)
            if (op->kind == OP_WRITE && starves_read(cut, op))
                return true;
    return false;
}

bool refute(struct cut *cut) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        if (!cut_close_needed(cut))
            return true;
        for (unsigned i = 0; i < cut->stuck->len; i++)
            if (refute_by_reversal(cut, &cut->model->ops[g_array_index(cut->stuck, uint32_t, i)]))
                return true;
        if (cut->order == cut->model->forced && !is_supplied(cut, &has_grown))
            return true;
    }
    return cut->order == cut->model->forced && user_bars_the_way(cut);
}
