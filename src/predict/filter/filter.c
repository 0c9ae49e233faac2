// Synchronisation and reads-from edges go into a must-happen-before order. At a free, each use of
// the block that the order does not put first is a doubt. A doubt becomes a suspect once the
// freeing thread holds no lock, because until then it may still learn that the use had to come
// first.
#include "predict/filter/filter.h"

#include "predict/filter/accesses.h"
#include "predict/filter/releases.h"

// If several threads post to a semaphore, its first takes get no edge, so that the search can match
// them with any post. Later takes keep the post that they consumed.
enum { UNORDERED_TAKES = 64 };

// Most of the filter's time would go on cache misses. So it fetches what an event will need in
// three stages, each of which reads what the one before has fetched, this many events apart.
enum { STAGE_DISTANCE = 6 };

// A lock, condition variable or semaphore. It is kept in the slot of its word.
struct filter_object {
    struct sync_object sync;
    struct lock_history *lock;
    uint32_t takes;
    uint32_t poster; // the latest thread to post + 1
    bool has_many_posters;
};

struct doubt {
    struct uncleared_free suspect;
    struct word_use use;
};

struct filter {
    struct interpreter *interpreter;
    struct order *order;
    struct accesses *accesses;
    struct releases *releases;
    GArray **doubts; // by the thread that freed, in order of time
    GArray *suspects;
    uint64_t candidates;
};

static void object_free(void *slot) {
    struct filter_object *object = slot;
    sync_object_clear(&object->sync);
    lock_history_release(object->lock);
    g_free(object);
}

struct filter *filter_new(uint32_t threads) {
    struct order *order = order_new(threads, true);
    return NEW(struct filter, interpreter_new(threads), order, accesses_new(order, object_free),
               releases_new(order), g_new0(GArray *, threads), ARRAY_OF(struct uncleared_free), 0);
}

struct judgement {
    struct filter *filter;
    const struct event *free;
    struct word_use last; // neighbouring words tend to have the same use, which counts once
};

// Called for each remembered use of a block that is being freed. Notes a doubt unless the use must
// come first.
static void judge(void *state, struct word_use use) {
    struct judgement *judgement = state;
    struct filter *filter = judgement->filter;
    const struct event *free = judgement->free;
    if (use.thread == free->thread ||
        (use.thread == judgement->last.thread && use.position == judgement->last.position))
        return;
    judgement->last = use;
    filter->candidates++;
    if (!accesses_precede(filter->accesses, use, free->thread))
        APPEND(filter->doubts[free->thread], struct doubt,
               {event_site(free), free->time, position_time(use.position)}, use);
}

// The thread is about to unlock. A use that holds the same lock cannot run until then, so for such
// a use, a free within the section can be judged by all that the thread has followed since.
static void judge_again(struct filter *filter, uint32_t thread, const struct lock_history *lock) {
    GArray *all = filter->doubts[thread];
    struct doubt *doubts = (struct doubt *)all->data;
    const struct held *held = order_held(filter->order, thread, lock);
    unsigned kept = all->len;
    while (held && kept &&
           position_of(doubts[kept - 1].suspect.free_time, PHASE_STEP) > held->since)
        kept--;
    for (unsigned i = kept; i < all->len; i++) {
        const struct section *section = section_of_use(lock, doubts[i].use);
        if (!section || (section->shared && held->shared) ||
            !accesses_precede(filter->accesses, doubts[i].use, thread))
            doubts[kept++] = doubts[i];
    }
    g_array_set_size(all, kept);
}

// Turns the thread's doubts into suspects, one for each free.
static void give_up(struct filter *filter, uint32_t thread) {
    g_autoptr(GArray) doubts = g_steal_pointer(&filter->doubts[thread]);
    GArray *all = filter->suspects;
    FOR_EACH_IN (const struct doubt, doubt, doubts) {
        struct uncleared_free *last =
            all->len ? &g_array_index(all, struct uncleared_free, all->len - 1) : NULL;
        if (last && last->free_time == doubt->suspect.free_time)
            last->use_time = MIN(last->use_time, doubt->suspect.use_time);
        else
            g_array_append_val(all, doubt->suspect);
    }
}

static struct filter_object *object_of(struct filter *filter, const struct event *event) {
    void **slot = accesses_touch(filter->accesses, event);
    return *slot ?: (*slot = g_new0(struct filter_object, 1));
}

static void add_lock_event(struct filter *filter, const struct event *event, uint32_t position) {
    struct filter_object *object = object_of(filter, event);
    struct effect effect = interpret_sync(filter->interpreter, event, &object->sync, 0);
    object->lock = object->lock ?: lock_history_new();
    if (event->kind == EVENT_UNLOCK && filter->doubts[event->thread])
        judge_again(filter, event->thread, object->lock);
    if (effect.kind == EFFECT_LOCK) {
        order_lock(filter->order, object->lock, event->thread, position,
                   event->kind == EVENT_READ_LOCK);
        accesses_enter(filter->accesses, event);
    } else if (effect.kind == EFFECT_UNLOCK || effect.kind == EFFECT_FOREIGN_UNLOCK) {
        order_unlock(filter->order, object->lock, effect.holder, position);
    }
    // A lock that others release works as a semaphore, so its past sections prove nothing.
    if (effect.kind == EFFECT_FOREIGN_UNLOCK || effect.kind == EFFECT_STRAY_UNLOCK) {
        g_clear_pointer(&object->lock, lock_history_release);
        object->sync.holder_count = 0;
    }
}

// Takes in an event on a semaphore or a condition variable. Sources are named by their threads.
static void add_wait_event(struct filter *filter, const struct event *event, uint32_t position) {
    struct filter_object *object = object_of(filter, event);
    struct effect effect = interpret_sync(filter->interpreter, event, &object->sync, event->thread);
    if (event->kind == EVENT_PERMITS)
        *object = (struct filter_object){object->sync, .lock = object->lock};
    if (event->kind == EVENT_POST) {
        object->has_many_posters |= object->poster && object->poster != event->thread + 1;
        object->poster = event->thread + 1;
        releases_add(filter->releases, event);
    }
    if (event->kind != EVENT_TAKE || ++object->takes > UNORDERED_TAKES || !object->has_many_posters)
        order_add(filter->order, event->thread, position, effect.source.name,
                  effect.source.position);
}

// Takes in an event that renews memory.
static void drop_range(struct filter *filter, const struct event *event) {
    if (event->kind == EVENT_REUSE)
        releases_renew(filter->releases, event);
    accesses_drop(filter->accesses, event->address, event->size,
                  event_ends_life(event) ? judge : NULL,
                  &(struct judgement){filter, .free = event});
}

static void add_event(struct filter *filter, const struct event *event) {
    uint32_t position = position_of(event->time, PHASE_STEP), other = (uint32_t)event->value;
    interpret_time(filter->interpreter, event);
    if (event->kind == EVENT_READ || event->kind == EVENT_WRITE)
        accesses_add(filter->accesses, event);
    else if (event->kind == EVENT_SUMMARY)
        accesses_add_summary(filter->accesses, event,
                             interpret_summary(filter->interpreter, event));
    else if (sync_class_of(event) == SYNC_LOCK)
        add_lock_event(filter, event, position);
    else if (sync_class_of(event))
        add_wait_event(filter, event, position);
    else if (event_renews_memory(event))
        drop_range(filter, event);
    else if (event->kind == EVENT_EXPIRE)
        accesses_visit(filter->accesses, event->address, judge,
                       &(struct judgement){filter, .free = event});
    else if (event_is_use(event))
        accesses_touch(filter->accesses, event);
    else if (event->kind == EVENT_RELEASE)
        releases_add(filter->releases, event);
    else if (event->kind == EVENT_ACQUIRE)
        releases_acquire(filter->releases, event);
    else if (event->kind == EVENT_CREATE)
        order_add(filter->order, other, position, event->thread, position);
    else if (event->kind == EVENT_JOIN)
        order_add(filter->order, event->thread, position, other,
                  position_of(filter->interpreter->threads[other].latest, PHASE_WRITES));
    if (G_UNLIKELY(filter->doubts[event->thread]) &&
        !length_of(filter->order->threads[event->thread].held))
        give_up(filter, event->thread);
}

static struct lock_history *prefetch_record(struct filter *filter, const struct event *event) {
    const struct filter_object *object = accesses_prefetch_record(filter->accesses, event);
    return object && event->kind == EVENT_LOCK ? object->lock : NULL;
}

static void prefetch(struct filter *filter, const struct event *event) {
    const struct event *near = event + STAGE_DISTANCE, *middle = near + STAGE_DISTANCE,
                       *far = middle + STAGE_DISTANCE;
    if (event_is_access(far) || far->kind == EVENT_LOCK)
        accesses_prefetch(filter->accesses, far->address);
    struct lock_history *lock = prefetch_record(filter, middle);
    if (lock)
        lock_history_prefetch_index(lock, middle->thread);
    if (near->kind == EVENT_LOCK && (lock = prefetch_record(filter, near)))
        lock_history_prefetch_user(lock, near->thread);
}

void filter_add(struct filter *filter, const struct event *event, size_t following) {
    if (following >= (size_t)3 * STAGE_DISTANCE)
        prefetch(filter, event);
    add_event(filter, event);
}

void filter_check_gap(struct filter *filter, const struct action *free, const struct action *reuse,
                      const struct event *use) {
    if (order_reach(filter->order, use->thread, reuse->thread) < reuse->recorded)
        APPEND(filter->suspects, struct uncleared_free, free->site, position_time(free->recorded),
               use->time);
}

GArray *filter_finish(struct filter *filter, uint64_t *candidates) {
    GArray *suspects = filter->suspects;
    *candidates = filter->candidates;
    for (uint32_t thread = 0; thread < filter->order->thread_count; thread++)
        give_up(filter, thread);
    SORT_BY(suspects, struct uncleared_free, free_time);
    accesses_free(filter->accesses);
    releases_free(filter->releases);
    order_free(filter->order);
    g_free(filter->interpreter);
    g_free(filter->doubts);
    g_free(filter);
    return suspects;
}
