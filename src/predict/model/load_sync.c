// Turns synchronisation into operations. Before the scope begins, it only keeps track of who holds
// each lock, of who waits, and of each semaphore's count.
#include "predict/model/loader.h"
#include "predict/model/releases.h"

struct lock_state *loader_lock(struct loader *loader, uint64_t address) {
    void *key = (void *)sync_key(loader->sync_keys, address);
    struct lock_state *lock = g_hash_table_lookup(loader->locks, key);
    if (!lock) {
        lock = g_new0(struct lock_state, 1);
        lock->holders = g_array_new(FALSE, FALSE, sizeof(struct event));
        g_hash_table_insert(loader->locks, key, lock);
    }
    return lock;
}

void lock_state_free(struct lock_state *lock) {
    g_array_unref(lock->holders);
    g_free(lock);
}

bool lock_state_update(struct lock_state *lock, const struct event *event) {
    GArray *holders = lock->holders;
    unsigned levels = 0, last = 0;
    bool excluded = false;
    for (unsigned i = 0; i < holders->len; i++) {
        const struct event *holder = &g_array_index(holders, struct event, i);
        levels += holder->thread == event->thread;
        last = holder->thread == event->thread ? i : last;
        excluded |= holder->thread != event->thread &&
                    (holder->kind == EVENT_LOCK || event->kind == EVENT_LOCK);
    }
    if (event->kind != EVENT_UNLOCK) {
        if (excluded) // as when a robust mutex's owner has died
            g_array_set_size(holders, 0);
        lock->is_semaphore |= excluded;
        g_array_append_val(holders, *event);
        return !levels || lock->is_semaphore;
    }
    if (!holders->len)
        return false;
    lock->is_semaphore |= !levels;
    g_array_remove_index(holders, last);
    return levels <= 1 || lock->is_semaphore;
}

static uint32_t lock_object(struct loader *loader, struct lock_state *lock, uint64_t address) {
    if (!lock->object)
        lock->object = 1 + (lock->is_semaphore ? loader_object(loader, OBJECT_SEMAPHORE, 1)
                                               : loader_object(loader, OBJECT_LOCK, address));
    return lock->object - 1;
}

static void add_lock_op(struct loader *loader, struct lock_state *lock, const struct event *event) {
    bool releases = event->kind == EVENT_UNLOCK;
    enum op_kind kind =
        lock->is_semaphore ? (releases ? OP_POST : OP_TAKE) : (releases ? OP_UNLOCK : OP_LOCK);
    uint32_t object = lock_object(loader, lock, event->address);
    loader_op(loader, loader_step(loader, event), kind, object)->flags =
        event->kind == EVENT_READ_LOCK ? OP_SHARED : 0;
}

static int compare_times(const void *a, const void *b) {
    return (int)(((const struct event *)a)->time - ((const struct event *)b)->time);
}

// They are taken again, one after another, before any thread may start.
void load_held_locks(struct loader *loader) {
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(struct event));
    g_autoptr(GList) locks = g_hash_table_get_values(loader->locks);
    for (GList *at = locks; at; at = at->next) {
        GArray *holders = ((struct lock_state *)at->data)->holders;
        // A lock that was freed while it was held is nobody's any more.
        if (holders->len &&
            loader_lock(loader, g_array_index(holders, struct event, 0).address) == at->data)
            g_array_append_vals(held, holders->data, holders->len);
        g_array_set_size(holders, 0);
    }
    g_array_sort(held, compare_times);
    for (unsigned i = 0; i < held->len; i++) {
        const struct event *event = &g_array_index(held, struct event, i);
        struct lock_state *lock = loader_lock(loader, event->address);
        if (!lock_state_update(lock, event))
            continue;
        add_lock_op(loader, lock, event);
        loader_after(loader, loader_step(loader, event), loader->start);
        loader->start = loader_step(loader, event);
    }
    for (unsigned i = 0; i < held->len; i++) {
        struct event ready = {EVENT_BEGIN, .time = loader->scope->first_time - 1,
                              .thread = g_array_index(held, struct event, i).thread};
        loader_after(loader, loader_step(loader, &ready), loader->start);
    }
}

static uint32_t object_at(struct loader *loader, GHashTable *table, enum object_kind kind,
                          uint64_t address) {
    void *key = (void *)sync_key(loader->sync_keys, address);
    uint32_t object = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
    if (!object) {
        object = loader_object(loader, kind, 0) + 1;
        g_hash_table_insert(table, key, GUINT_TO_POINTER(object));
    }
    return object - 1;
}

static void load_semaphore(struct loader *loader, const struct event *event) {
    if (event->kind == EVENT_PERMITS)
        g_hash_table_remove(loader->semaphores,
                            (void *)sync_key(loader->sync_keys, event->address));
    uint32_t object = object_at(loader, loader->semaphores, OBJECT_SEMAPHORE, event->address);
    uint64_t *permits = &g_array_index(loader->objects, struct object, object).value;
    if (event->kind == EVENT_PERMITS)
        *permits = MIN(event->value, INT32_MAX);
    else if (!loader->has_started)
        *permits += event->kind == EVENT_POST ? 1 : -(*permits > 0);
    else
        loader_op(loader, loader_step(loader, event), event->kind == EVENT_POST ? OP_POST : OP_TAKE,
                  object);
}

static void load_condition(struct loader *loader, const struct event *event) {
    uint32_t object = object_at(loader, loader->conditions, OBJECT_CONDITION, event->address);
    uint64_t *signalled = &g_array_index(loader->objects, struct object, object).value;
    uint32_t *since = &loader->threads[event->thread].waiting_since;
    if (!loader->has_started) {
        if (event->kind == EVENT_SIGNAL)
            *signalled = event->time;
        else
            *since = event->kind == EVENT_WAIT ? event->time : 0;
        return;
    }
    uint32_t node = loader_step(loader, event), *wait = &loader->threads[event->thread].wait;
    if (event->kind == EVENT_WAKE && *wait == NONE && *since > *signalled)
        *wait = loader_first_node(loader, event->thread);
    if (event->kind == EVENT_SIGNAL)
        loader_op(loader, node, OP_SIGNAL, object);
    else if (event->kind == EVENT_WAKE && *wait != NONE)
        loader_op(loader, node, OP_WAKE, object)->other = *wait;
    if (event->kind != EVENT_SIGNAL) {
        *wait = event->kind == EVENT_WAIT ? node : NONE;
        *since = 0;
    }
}

static void load_join(struct loader *loader, const struct event *event) {
    uint32_t other = (uint32_t)event->value;
    if (other == event->thread)
        return;
    // Whatever the thread did unlogged, it did before this.
    struct event end = {EVENT_END, .thread = other};
    uint32_t latest = MAX(loader->threads[other].latest, loader->scope->first_time);
    uint32_t last = latest < event->time ? loader_gap(loader, &end, latest, PHASE_WRITES) : NONE;
    loader_after(loader, loader_step(loader, event), last);
}

static void load_hand_over(struct loader *loader, const struct event *event) {
    uint32_t node = loader_step(loader, event);
    if (event->kind != EVENT_ACQUIRE) {
        releases_add(loader->releases, loader->sync_keys, event, node);
        return;
    }
    const GArray *sources = releases_before(loader->releases, loader->sync_keys, event);
    for (unsigned i = 0; sources && i < sources->len; i++)
        loader_after(loader, node, g_array_index(sources, struct release, i).mark);
}

static void load_scoped_event(struct loader *loader, const struct event *event) {
    switch (event->kind) {
    case EVENT_CREATE:
        loader->threads[event->value].creation = loader_step(loader, event);
        loader->threads[event->value].latest =
            MAX(loader->threads[event->value].latest, event->time);
        break;
    case EVENT_JOIN:
        load_join(loader, event);
        break;
    case EVENT_BUSY: {
        struct lock_state *lock = loader_lock(loader, event->address);
        if (!lock->is_semaphore && lock->holders->len)
            loader_op(loader, loader_step(loader, event), OP_BUSY,
                      lock_object(loader, lock, event->address));
        break;
    }
    case EVENT_POST:
    case EVENT_RELEASE:
    case EVENT_ACQUIRE:
        load_hand_over(loader, event);
        break;
    default:
        break;
    }
}

void load_sync_event(struct loader *loader, const struct event *event) {
    if (event->kind == EVENT_LOCK || event->kind == EVENT_READ_LOCK ||
        event->kind == EVENT_UNLOCK) {
        struct lock_state *lock = loader_lock(loader, event->address);
        if (lock_state_update(lock, event) && loader->has_started)
            add_lock_op(loader, lock, event);
    } else if (event->kind == EVENT_PERMITS || event->kind == EVENT_POST ||
               event->kind == EVENT_TAKE) {
        load_semaphore(loader, event);
    } else if (event->kind == EVENT_WAIT || event->kind == EVENT_WAKE ||
               event->kind == EVENT_TIMEOUT || event->kind == EVENT_SIGNAL) {
        load_condition(loader, event);
    } else if (event->kind == EVENT_REUSE) {
        sync_keys_renew(loader->sync_keys, event);
    }
    if (loader->has_started)
        load_scoped_event(loader, event);
}
