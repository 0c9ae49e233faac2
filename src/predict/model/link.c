// Links each operation to the one that served it in the recorded run. One that nothing served, such
// as a spurious wake-up or a post from another process, constrains nothing and dies.
#include "predict/model/loader.h"

static void index_objects(struct model *model) {
    model->objects = g_renew(struct object, model->objects, model->object_count + 1);
    for (uint32_t object = 0; object <= model->object_count; object++)
        model->objects[object].first = 0;
    for (const struct op *op = model->ops; op < model->ops + model->op_count; op++)
        if (op->object != NONE)
            model->objects[op->object].first++;
    uint32_t count = 0;
    for (uint32_t object = 0; object <= model->object_count; object++)
        model->objects[object].first = count += model->objects[object].first;
    model->object_ops = g_renew(uint32_t, model->object_ops, count + 1);
    for (uint32_t i = model->op_count; i--;)
        if (model->ops[i].object != NONE)
            model->object_ops[--model->objects[model->ops[i].object].first] = i;
}

// A read tells what its writer wrote. One that contradicts it can only keep that writer.
static void link_variable(struct model *model, struct object *variable, const uint32_t *ops,
                          uint32_t count) {
    uint32_t latest = NONE;
    for (uint32_t i = 0; i < count; i++) {
        struct op *op = &model->ops[ops[i]], *writer = latest == NONE ? NULL : &model->ops[latest];
        op->link = latest;
        if (op->kind == OP_WRITE)
            latest = ops[i];
        if (op->kind != OP_READ || !(op->flags & OP_KNOWN))
            continue;
        uint64_t *value = writer ? &writer->value : &variable->value;
        if (writer ? !(writer->flags & OP_KNOWN) : !variable->has_initial)
            *value = op->value;
        if (writer)
            writer->flags |= OP_KNOWN;
        else
            variable->has_initial = true;
        if (*value != op->value)
            op->flags &= ~OP_KNOWN;
    }
}

static void link_semaphore(struct model *model, uint64_t permits, const uint32_t *ops,
                           uint32_t count) {
    for (uint32_t i = 0, next_post = 0; i < count; i++) {
        struct op *op = &model->ops[ops[i]];
        if (op->kind != OP_TAKE)
            continue;
        op->link = NONE;
        if (permits) {
            permits--;
            continue;
        }
        while (next_post < i && model->ops[ops[next_post]].kind != OP_POST)
            next_post++;
        if (next_post < i)
            op->link = ops[next_post++];
        else
            op->kind = OP_DEAD;
    }
}

static void link_condition(struct model *model, const uint32_t *ops, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        struct op *op = &model->ops[ops[i]];
        if (op->kind != OP_WAKE)
            continue;
        op->link = NONE;
        for (uint32_t j = i; j-- && model->ops[ops[j]].node > op->other;)
            if (model->ops[ops[j]].kind == OP_SIGNAL)
                op->link = ops[j];
        if (op->link == NONE)
            op->kind = OP_DEAD;
    }
}

static void link_lock(struct model *model, const uint32_t *ops, uint32_t count) {
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        struct op *op = &model->ops[ops[i]];
        unsigned at = open->len;
        while (op->kind == OP_UNLOCK && at &&
               op_thread(model, &model->ops[g_array_index(open, uint32_t, at - 1)]) !=
                   op_thread(model, op))
            at--;
        op->link = op->kind == OP_LOCK || !at ? NONE : g_array_index(open, uint32_t, at - 1);
        if (op->kind == OP_LOCK) {
            g_array_append_val(open, ops[i]);
        } else if (!at) {
            op->kind = OP_DEAD;
        } else if (op->kind == OP_UNLOCK) {
            model->ops[op->link].link = ops[i];
            g_array_remove_index(open, at - 1);
        }
    }
}

static uint32_t push_hold(GArray *holds, uint32_t lock, uint32_t next) {
    g_array_append_val(holds, ((struct hold){lock, next}));
    return holds->len - 1;
}

// Earlier nodes share the list, so the part above the lock is copied.
static uint32_t without_hold(GArray *holds, uint32_t list, uint32_t lock) {
    g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct hold hold;
    for (; (hold = g_array_index(holds, struct hold, list)).lock != lock; list = hold.next)
        g_array_append_val(above, hold.lock);
    list = hold.next;
    for (unsigned i = above->len; i--;)
        list = push_hold(holds, g_array_index(above, uint32_t, i), list);
    return list;
}

static void link_threads(struct model *model) {
    GArray *holds = g_array_new(FALSE, FALSE, sizeof(struct hold));
    g_autofree uint32_t *latest = g_new(uint32_t, model->threads);
    model->first_nodes = g_renew(uint32_t, model->first_nodes, model->threads);
    for (uint32_t thread = 0; thread < model->threads; thread++)
        model->first_nodes[thread] = latest[thread] = NONE;
    for (uint32_t id = 0; id < model->node_count; id++) {
        struct node *node = &model->nodes[id];
        node->previous = latest[node->thread];
        node->next = NONE;
        node->held = node->previous == NONE ? NONE : model->nodes[node->previous].held;
        *(node->previous == NONE ? &model->first_nodes[node->thread]
                                 : &model->nodes[node->previous].next) = id;
        latest[node->thread] = id;
        FOR_EACH_OP (op, model, id) {
            if (op->kind == OP_LOCK)
                node->held = push_hold(holds, op - model->ops, node->held);
            else if (op->kind == OP_UNLOCK)
                node->held = without_hold(holds, node->held, op->link);
            else if (op->kind == OP_FREE)
                ((struct block *)model_block(model, op->object))->free_node = id;
        }
    }
    g_free(model->holds);
    model->holds = (struct hold *)g_array_free(holds, FALSE);
}

void model_link(struct model *model) {
    index_objects(model);
    for (unsigned i = 0; i < model->blocks->len; i++)
        g_array_index(model->blocks, struct block, i).free_node = NONE;
    for (struct object *object = model->objects; object < model->objects + model->object_count;
         object++) {
        const uint32_t *ops = &model->object_ops[object->first];
        uint32_t count = object[1].first - object->first;
        if (object->kind == OBJECT_VARIABLE)
            link_variable(model, object, ops, count);
        else if (object->kind == OBJECT_SEMAPHORE)
            link_semaphore(model, object->value, ops, count);
        else if (object->kind == OBJECT_CONDITION)
            link_condition(model, ops, count);
        else if (object->kind == OBJECT_LOCK)
            link_lock(model, ops, count);
    }
    link_threads(model);
}
