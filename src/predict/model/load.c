#include "predict/model/loader.h"
#include "predict/model/releases.h"

uint32_t loader_object(struct loader *loader, enum object_kind kind, uint64_t value) {
    g_array_append_val(loader->objects, ((struct object){.kind = kind, .value = value}));
    return loader->objects->len - 1;
}

struct op *loader_op(struct loader *loader, uint32_t node, enum op_kind kind, uint32_t object) {
    struct op op = {.kind = kind, .node = node, .object = object, NONE, NONE, NONE};
    g_array_append_val(loader->ops, op);
    return &g_array_index(loader->ops, struct op, loader->ops->len - 1);
}

void loader_after(struct loader *loader, uint32_t node, uint32_t earlier) {
    const struct node *nodes = (struct node *)loader->nodes->data;
    if (earlier != NONE && nodes[earlier].thread != nodes[node].thread)
        loader_op(loader, node, OP_AFTER, NONE)->other = earlier;
}

static uint32_t new_node(struct loader *loader, const struct event *event, uint32_t position) {
    struct action action = action_of(event);
    struct node node = {.thread = event->thread,
                        .position = position,
                        .size = (uint32_t)MIN(event->size, UINT32_MAX),
                        .kind = event->kind,
                        .is_point = plan_counts(event),
                        .site = action.site,
                        .address = action.address};
    g_array_append_val(loader->nodes, node);
    return loader->nodes->len - 1;
}

// It is empty, and lies just after the thread's creation, or at the start of the scope.
uint32_t loader_first_node(struct loader *loader, uint32_t thread) {
    struct loader_thread *state = &loader->threads[thread];
    if (state->first_node != NONE)
        return state->first_node;
    uint32_t earlier = state->creation != NONE ? state->creation : loader->start;
    uint32_t position =
        earlier == NONE ? 0 : g_array_index(loader->nodes, struct node, earlier).position;
    state->first_node = state->last_node =
        new_node(loader, &(struct event){.kind = EVENT_BEGIN, .thread = thread}, position);
    loader_after(loader, state->first_node, earlier);
    return state->first_node;
}

uint32_t loader_step(struct loader *loader, const struct event *event) {
    struct loader_thread *thread = &loader->threads[event->thread];
    uint32_t position = position_of(event->time, PHASE_STEP);
    loader_first_node(loader, event->thread);
    if (thread->last_node == thread->first_node ||
        g_array_index(loader->nodes, struct node, thread->last_node).position != position)
        thread->last_node = new_node(loader, event, position);
    return thread->last_node;
}

// Each use has a node of its own, for its site.
uint32_t loader_gap(struct loader *loader, const struct event *summary, uint32_t time,
                    enum phase phase) {
    loader_first_node(loader, summary->thread);
    void *key = (void *)((uint64_t)summary->thread << 32 | position_of(time, phase));
    uint32_t node =
        phase == PHASE_USES ? 0 : GPOINTER_TO_UINT(g_hash_table_lookup(loader->gaps, key));
    if (node)
        return node - 1;
    struct event access = *summary;
    access.kind = phase == PHASE_WRITES ? EVENT_WRITE : EVENT_USE;
    access.size = WORD_SIZE;
    node = new_node(loader, &access, position_of(time, phase));
    g_array_index(loader->nodes, struct node, node).is_point = false;
    if (phase != PHASE_USES)
        g_hash_table_insert(loader->gaps, key, GUINT_TO_POINTER(node + 1));
    return node;
}

static void take_census(void *loader, const struct event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        census_add(loader, &events[i]);
}

static void load_events(void *state, const struct event *events, size_t count) {
    struct loader *loader = state;
    for (const struct event *event = events; event < events + count; event++) {
        if (!loader->has_started && event->time >= loader->scope->first_time) {
            loader->has_started = true;
            load_held_locks(loader);
        }
        if (event_is_step(event))
            loader->threads[event->thread].latest = event->time;
        load_sync_event(loader, event);
        if (loader->has_started)
            load_memory_event(loader, event);
    }
}

static void forget_sighting(void *unused, void *entry) {
    (void)unused;
    ((struct word *)entry)->sighting = (struct sighting){0};
}

static void forget_holders(void *address, void *lock, void *unused) {
    (void)address, (void)unused;
    g_array_set_size(((struct lock_state *)lock)->holders, 0);
}

static bool read_trace(struct loader *loader, const struct process *process, GError **error) {
    if (!stream_events(process, loader->scope->last_time, take_census, loader, error))
        return false;
    load_first_blocks(loader);
    word_map_visit(loader->words, 0, UINT64_MAX, false, forget_sighting, NULL);
    word_map_free(loader->sync_keys);
    loader->sync_keys = sync_keys_new();
    g_hash_table_foreach(loader->locks, forget_holders, NULL);
    if (!stream_events(process, loader->scope->last_time, load_events, loader, error))
        return false;
    load_open_spans(loader);
    load_without_pool_links(loader);
    return true;
}

static struct loader loader_begin(const struct process *process, const struct model_scope *scope) {
    struct loader loader = {
        .scope = scope,
        .thread_count = process->threads,
        .threads = g_new(struct loader_thread, process->threads),
        .nodes = g_array_new(TRUE, FALSE, sizeof(struct node)),
        .ops = g_array_new(TRUE, FALSE, sizeof(struct op)),
        .objects = g_array_new(TRUE, FALSE, sizeof(struct object)),
        .blocks = g_array_new(FALSE, FALSE, sizeof(struct block)),
        .spans = g_array_new(FALSE, FALSE, sizeof(struct span)),
        .lives = g_array_new(FALSE, FALSE, sizeof(struct life)),
        .births = g_hash_table_new(NULL, NULL),
        .deaths = g_hash_table_new(NULL, NULL),
        .pool_sites = g_hash_table_new(NULL, NULL),
        .words = word_map_new(sizeof(struct word)),
        .sync_keys = sync_keys_new(),
        .locks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lock_state_free),
        .conditions = g_hash_table_new(NULL, NULL),
        .semaphores = g_hash_table_new(NULL, NULL),
        .gaps = g_hash_table_new(NULL, NULL),
        .releases = releases_new(),
        .start = NONE};
    for (uint32_t thread = 0; thread < process->threads; thread++)
        loader.threads[thread] = (struct loader_thread){NONE, NONE, NONE, NONE, 0, 0};
    return loader;
}

static struct model *loader_end(struct loader *loader) {
    struct model *model = g_new(struct model, 1);
    *model = (struct model){.threads = loader->thread_count,
                            .node_count = loader->nodes->len,
                            .op_count = loader->ops->len,
                            .object_count = loader->objects->len,
                            .blocks = loader->blocks};
    model->nodes = (struct node *)g_array_free(loader->nodes, FALSE);
    model->ops = (struct op *)g_array_free(loader->ops, FALSE);
    model->objects = (struct object *)g_array_free(loader->objects, FALSE);
    g_free(loader->threads);
    g_array_unref(loader->spans);
    g_array_unref(loader->lives);
    g_hash_table_unref(loader->births);
    g_hash_table_unref(loader->deaths);
    g_hash_table_unref(loader->pool_sites);
    word_map_free(loader->words);
    word_map_free(loader->sync_keys);
    g_hash_table_unref(loader->locks);
    g_hash_table_unref(loader->conditions);
    g_hash_table_unref(loader->semaphores);
    g_hash_table_unref(loader->gaps);
    g_hash_table_unref(loader->releases);
    return model;
}

struct model *model_load(const struct process *process, const struct model_scope *scope,
                         GError **error) {
    struct loader loader = loader_begin(process, scope);
    bool was_read = read_trace(&loader, process, error);
    struct model *model = loader_end(&loader);
    if (!was_read) {
        model_free(model);
        return NULL;
    }
    model_compact(model);
    model_link(model);
    if (scope->reduce) {
        model_reduce(model);
        if (process->exact) // otherwise each read and take keeps what served it
            model_find_hand_made_locks(model);
        model_compact(model);
        model_link(model);
    }
    model_order(model);
    return model;
}

void model_free(struct model *model) {
    g_clear_pointer(&model->forced, order_free);
    g_clear_pointer(&model->pinned, order_free);
    g_array_unref(model->blocks);
    g_free(model->nodes);
    g_free(model->ops);
    g_free(model->objects);
    g_free(model->object_ops);
    g_free(model->first_nodes);
    g_free(model->holds);
    g_free(model);
}

struct action model_action(const struct model *model, uint32_t node) {
    const struct node *step = &model->nodes[node];
    return (struct action){step->thread,  step->kind, step->site,
                           step->address, step->size, step->position};
}

uint32_t model_place_on_object(const struct model *model, const struct op *op) {
    uint32_t low = model->objects[op->object].first, high = model->objects[op->object + 1].first;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (&model->ops[model->object_ops[middle]] < op)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
