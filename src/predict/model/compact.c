#include "predict/model/loader.h"

static bool is_alive(const struct op *op) {
    return op->kind != OP_DEAD && !(op->flags & OP_TENTATIVE);
}

static int compare_keys(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

// Returns each old node's new number. Nodes at one position keep their order.
static uint32_t *compact_nodes(struct model *model) {
    uint32_t *numbers = g_new0(uint32_t, model->node_count + 1);
    for (const struct op *op = model->ops; op < model->ops + model->op_count; op++) {
        if (is_alive(op))
            numbers[op->node] = true;
        if (is_alive(op) && op->other != NONE)
            numbers[op->other] = true;
    }
    g_autofree uint64_t *keys = g_new(uint64_t, model->node_count + 1);
    uint32_t count = 0;
    for (uint32_t node = 0; node < model->node_count; node++)
        if (numbers[node])
            keys[count++] = (uint64_t)model->nodes[node].position << 32 | node;
    qsort(keys, count, sizeof *keys, compare_keys);
    struct node *nodes = g_new0(struct node, count + 1);
    for (uint32_t node = 0; node < count; node++) {
        nodes[node] = model->nodes[(uint32_t)keys[node]];
        nodes[node].first_op = 0;
        numbers[(uint32_t)keys[node]] = node;
    }
    g_free(model->nodes);
    model->nodes = nodes;
    model->node_count = count;
    return numbers;
}

void model_compact(struct model *model) {
    g_autofree uint32_t *numbers = compact_nodes(model);
    g_autofree struct op *old = model->ops;
    uint32_t count = 0;
    for (const struct op *op = old; op < old + model->op_count; op++)
        if (is_alive(op))
            model->nodes[numbers[op->node]].first_op++;
    for (uint32_t node = 0; node <= model->node_count; node++)
        model->nodes[node].first_op = count += model->nodes[node].first_op;
    model->ops = g_new0(struct op, count + 1);
    for (uint32_t i = model->op_count; i--;) {
        struct op op = old[i];
        if (!is_alive(&op))
            continue;
        op.node = numbers[op.node];
        op.other = op.other == NONE ? NONE : numbers[op.other];
        model->ops[--model->nodes[op.node].first_op] = op;
    }
    model->op_count = count;
}
