// The sieve's view of threads, locks, condition variables and semaphores.
#include "predict/sieve/state.h"

enum {
    // A semaphore's first waits are left to the search, where any post can serve them. Later ones
    // keep the post that served them.
    FREE_TAKES = 64,
    SIGNALS_KEPT = 256,
};

struct source {
    uint32_t thread, position;
};

struct sync_object {
    struct lock_history *lock;
    uint32_t holder;
    GArray *sources; // of struct source: unused posts, or recent signals
    uint32_t taken;  // how many of the posts there are used up
    uint64_t permits;
    uint64_t takes;
    uint32_t poster; // its thread + 1
    bool has_many_posters;
};

void sync_object_free(struct sync_object *object) {
    if (!object)
        return;
    lock_history_release(object->lock);
    g_clear_pointer(&object->sources, g_array_unref);
    g_free(object);
}

static struct sync_object *object_of(struct sieve *sieve, const struct event *event) {
    struct word *word =
        event_is_use(event) ? sieve_use(sieve, event) : word_map_at(sieve->words, event->address);
    if (!word->object)
        word->object = g_new0(struct sync_object, 1);
    return word->object;
}

static struct lock_history *lock_of(struct sync_object *object) {
    return object->lock ? object->lock : (object->lock = lock_history_new());
}

static GArray *sources_of(struct sync_object *object) {
    return object->sources ? object->sources
                           : (object->sources = g_array_new(FALSE, FALSE, sizeof(struct source)));
}

static void follow(struct sieve *sieve, const struct event *event, struct source source) {
    order_add(sieve->order, event->thread, position_of(event->time, PHASE_STEP), source.thread,
              source.position);
}

static void unlock(struct sieve *sieve, const struct event *event, uint32_t position) {
    struct sync_object *object = object_of(sieve, event);
    if (sieve->threads[event->thread].doubts)
        sieve_rejudge(sieve, event->thread, lock_of(object));
    if (order_unlock(sieve->order, lock_of(object), event->thread, position))
        return;
    // Another thread's unlock is a post, so this is no lock with sections after all.
    order_unlock(sieve->order, object->lock, object->holder, position);
    g_clear_pointer(&object->lock, lock_history_release);
}

static void post(struct sieve *sieve, const struct event *event, struct source source) {
    struct sync_object *object = object_of(sieve, event);
    object->has_many_posters |= object->poster && object->poster != event->thread + 1;
    object->poster = event->thread + 1;
    if (object->taken && object->taken >= sources_of(object)->len / 2) {
        g_array_remove_range(object->sources, 0, MIN(object->taken, object->sources->len));
        object->taken = 0;
    }
    g_array_append_val(sources_of(object), source);
    hand_overs_release(sieve->hand_overs, event);
}

static void take(struct sieve *sieve, const struct event *event) {
    struct sync_object *object = object_of(sieve, event);
    bool keeps_post = ++object->takes > FREE_TAKES || !object->has_many_posters;
    if (object->permits) {
        object->permits--;
    } else if (object->taken < sources_of(object)->len) {
        struct source source = g_array_index(object->sources, struct source, object->taken++);
        if (keeps_post)
            follow(sieve, event, source);
    }
}

static void set_permits(struct sieve *sieve, const struct event *event) {
    struct sync_object *object = object_of(sieve, event);
    *object = (struct sync_object){object->lock, .sources = g_array_set_size(sources_of(object), 0),
                                   .permits = event->value};
}

static void signal_condition(struct sieve *sieve, const struct event *event, struct source source) {
    GArray *signals = sources_of(object_of(sieve, event));
    if (signals->len == 2 * SIGNALS_KEPT)
        g_array_remove_range(signals, 0, SIGNALS_KEPT);
    g_array_append_val(signals, source);
}

static void wake(struct sieve *sieve, const struct event *event) {
    const GArray *signals = sources_of(object_of(sieve, event));
    unsigned first = signals->len;
    while (first && g_array_index(signals, struct source, first - 1).position >
                        sieve->threads[event->thread].waiting_since)
        first--;
    if (first < signals->len && (first || signals->len < SIGNALS_KEPT))
        follow(sieve, event, g_array_index(signals, struct source, first));
}

static void lock(struct sieve *sieve, const struct event *event, uint32_t position) {
    struct sync_object *object = object_of(sieve, event);
    object->holder = event->thread;
    order_lock(sieve->order, lock_of(object), event->thread, position,
               event->kind == EVENT_READ_LOCK);
    const GArray *held = sieve->order->threads[event->thread].held;
    if (g_array_index(held, struct held, held->len - 1).since == position)
        sieve_enter(sieve, event);
}

void sieve_synchronise(struct sieve *sieve, const struct event *event) {
    uint32_t position = position_of(event->time, PHASE_STEP), other = (uint32_t)event->value;
    struct source source = {event->thread, position};
    switch (event->kind) {
    case EVENT_CREATE:
        order_add(sieve->order, other, position, event->thread, position);
        sieve->threads[other].latest = event->time;
        break;
    case EVENT_JOIN:
        follow(sieve, event,
               (struct source){other, position_of(sieve->threads[other].latest, PHASE_WRITES)});
        break;
    case EVENT_LOCK:
    case EVENT_READ_LOCK:
        lock(sieve, event, position);
        break;
    case EVENT_UNLOCK:
        unlock(sieve, event, position);
        break;
    case EVENT_WAIT:
        sieve->threads[event->thread].waiting_since = position;
        __attribute__((fallthrough));
    case EVENT_BUSY:
        sieve_use(sieve, event);
        break;
    case EVENT_SIGNAL:
        signal_condition(sieve, event, source);
        break;
    case EVENT_WAKE:
        wake(sieve, event);
        break;
    case EVENT_PERMITS:
        set_permits(sieve, event);
        break;
    case EVENT_POST:
        post(sieve, event, source);
        break;
    case EVENT_TAKE:
        take(sieve, event);
        break;
    case EVENT_RELEASE:
        hand_overs_release(sieve->hand_overs, event);
        break;
    case EVENT_ACQUIRE:
        hand_overs_acquire(sieve->hand_overs, event);
        break;
    default:
        break;
    }
}
