#include "predict/events/lives.h"

#include <string.h>

// All the ends of one range. The key is its address and size.
struct life_range {
    struct key_pair key;
    uint64_t reach; // the furthest end of this range and of those that start before it
    GArray *ends;   // of struct life_end, in order of time
};

struct renewal {
    uint64_t address, size;
    uint32_t time;
};

// Ranges of the FORGET events are kept like those of lives, on a level of their own.
enum { LEVEL_FORGOTTEN = LIFE_LEVELS, INDEX_LEVELS };

struct life_index {
    const struct process *process;
    GHashTable *by_key[INDEX_LEVELS]; // of struct life_range
    GArray *ranges[INDEX_LEVELS];     // the same by address, once the index is finished
    GArray *renewals;
    GHashTable *destructors; // the site of a vptr's change -> whether it is in one
    struct event alloc;      // the latest
};

static void range_free(void *range) {
    g_array_unref(((struct life_range *)range)->ends);
    g_free(range);
}

struct life_index *life_index_new(const struct process *process) {
    struct life_index *index = NEW(struct life_index, process, .renewals = ARRAY_OF(struct renewal),
                                   .destructors = g_hash_table_new(NULL, NULL));
    for (int level = 0; level < INDEX_LEVELS; level++) {
        index->by_key[level] = pair_table_new(range_free);
        index->ranges[level] = ARRAY_OF(struct life_range);
    }
    return index;
}

void life_index_free(struct life_index *index) {
    for (int level = 0; level < INDEX_LEVELS; level++) {
        g_hash_table_unref(index->by_key[level]);
        g_array_unref(index->ranges[level]);
    }
    g_array_unref(index->renewals);
    g_hash_table_unref(index->destructors);
    g_free(index);
}

// "Device::~Device()" is one, and "Device::~Device()::Local::Local()" is not.
static bool names_destructor(const char *function) {
    const char *tilde = function ? strrchr(function, '~') : NULL;
    return tilde && !strstr(tilde, ")::") && (tilde == function || tilde[-1] == ':');
}

static bool is_in_destructor(const struct process *process, site_id site) {
    g_autoptr(GArray) stack = process_stack(process, site);
    FOR_EACH_IN (const struct frame, frame, stack)
        if (!(frame->module_flags & MODULE_RUNTIME))
            return names_destructor(frame->function);
    return false;
}

bool life_index_admits(struct life_index *index, const struct event *expire) {
    if (life_kind_of(expire->value) != LIFE_OBJECT)
        return true;
    void *site = (void *)event_site(expire), *answer;
    if (!g_hash_table_lookup_extended(index->destructors, site, NULL, &answer)) {
        answer = GUINT_TO_POINTER(is_in_destructor(index->process, event_site(expire)));
        g_hash_table_insert(index->destructors, site, answer);
    }
    return answer;
}

// A constructor's store to a vptr ends nothing. But what came before it was no use of the object
// that a destructor goes on to destroy.
static void add_end(struct life_index *index, const struct event *event) {
    bool is_memory = life_is_memory(life_kind_of(event->value));
    struct key_pair key = {event->address, is_memory ? MAX(event->size, 1) : 1};
    struct life_range *range =
        pair_table_at(index->by_key[is_memory ? LEVEL_MEMORY : LEVEL_OBJECT], key, sizeof *range);
    APPEND(range->ends, struct life_end, life_index_admits(index, event) ? event->value : 0,
           block_allocation(&index->alloc, event).site, event_site(event), event->thread,
           event->time);
}

static void add_renewal(struct life_index *index, const struct event *event) {
    APPEND(index->renewals, struct renewal, event->address, event->size, event->time);
    if (event->kind != EVENT_FORGET)
        return;
    struct key_pair key = {event->address, event->size};
    struct life_range *range = pair_table_at(index->by_key[LEVEL_FORGOTTEN], key, sizeof *range);
    APPEND(range->ends, struct life_end, .time = event->time);
}

void life_index_add(struct life_index *index, const struct event *event) {
    if (event->kind == EVENT_ALLOC)
        index->alloc = *event;
    else if (event->kind == EVENT_EXPIRE)
        add_end(index, event);
    else if (event->kind == EVENT_REUSE || event->kind == EVENT_FORGET)
        add_renewal(index, event);
}

static void list_range(G_GNUC_UNUSED void *key, void *range, void *ranges) {
    g_array_append_vals(ranges, range, 1);
}

// How many of the ranges start below an address.
static size_t count_below(const GArray *ranges, uint64_t address) {
    size_t count = 0;
    SKIP_WHILE(count, ranges->len,
               g_array_index(ranges, struct life_range, middle).key.first < address);
    return count;
}

// An object that was never destroyed still ends with its block, when that is reused.
static void add_renewals(GArray *objects, const GArray *renewals) {
    FOR_EACH_IN (const struct renewal, renewal, renewals) {
        size_t last = count_below(objects, renewal->address + renewal->size);
        for (size_t at = count_below(objects, renewal->address); at < last; at++)
            APPEND(g_array_index(objects, struct life_range, at).ends, struct life_end,
                   .time = renewal->time);
    }
    FOR_EACH_IN (struct life_range, object, objects)
        SORT_BY(object->ends, struct life_end, time);
}

void life_index_finish(struct life_index *index) {
    for (int level = 0; level < INDEX_LEVELS; level++) {
        g_hash_table_foreach(index->by_key[level], list_range, index->ranges[level]);
        SORT_BY(index->ranges[level], struct life_range, key.first);
        uint64_t reach = 0;
        FOR_EACH_IN (struct life_range, range, index->ranges[level])
            reach = range->reach = MAX(reach, range->key.first + range->key.second);
    }
    add_renewals(index->ranges[LEVEL_OBJECT], index->renewals);
}

static void find_on_level(const GArray *ranges, uint64_t address, uint32_t time,
                          const struct life_end **next, const struct life_end **previous) {
    for (size_t at = count_below(ranges, address + 1); at--;) {
        const struct life_range *range = &g_array_index(ranges, struct life_range, at);
        if (range->reach <= address)
            return;
        if (address - range->key.first >= range->key.second)
            continue;
        const struct life_end *ends = (const struct life_end *)range->ends->data;
        size_t past = 0;
        SKIP_WHILE(past, range->ends->len, ends[middle].time <= time);
        if (past < range->ends->len && (!*next || ends[past].time < (*next)->time))
            *next = &ends[past];
        if (past && (!*previous || ends[past - 1].time > (*previous)->time))
            *previous = &ends[past - 1];
    }
}

// A range that happens to cover a vptr, as memcpy's may, is no virtual call.
static const struct life_end *if_needed(const struct life_end *end, const struct event *use,
                                        uint64_t address) {
    bool is_at_object = use->address == address || use->kind == EVENT_SUMMARY;
    return end && end->life && life_is_used_by(life_kind_of(end->life), use->kind) && is_at_object
               ? end
               : NULL;
}

// Whether the use was of other memory, which had the address before the life that ends there. glibc
// unmaps a stack unseen, so no FORGET parts it from a library that takes its place.
static bool was_of_earlier_memory(const struct life_index *index, const struct event *use,
                                  uint64_t address, uint32_t time, const struct life_end *end) {
    if (use->flags & FLAG_STACK && life_kind_of(end->life) == LIFE_LIBRARY)
        return true;
    const struct life_end *next = NULL, *previous = NULL;
    find_on_level(index->ranges[LEVEL_FORGOTTEN], address, time, &next, &previous);
    return next && next->time < end->time;
}

struct use_ends life_index_find(const struct life_index *index, const struct event *use,
                                uint64_t address) {
    struct use_ends ends = {0};
    uint32_t time = use->kind == EVENT_SUMMARY ? summary_last_access(use) : use->time;
    for (int level = 0; level < LIFE_LEVELS; level++)
        find_on_level(index->ranges[level], address, time, &ends.next[level],
                      &ends.previous[level]);
    const struct life_end **next = ends.next, **previous = ends.previous;
    if (next[LEVEL_OBJECT] && next[LEVEL_MEMORY] &&
        next[LEVEL_MEMORY]->time < next[LEVEL_OBJECT]->time)
        next[LEVEL_OBJECT] = NULL;
    if (next[LEVEL_MEMORY] && was_of_earlier_memory(index, use, address, time, next[LEVEL_MEMORY]))
        next[LEVEL_MEMORY] = NULL;
    next[LEVEL_OBJECT] = if_needed(next[LEVEL_OBJECT], use, address);
    previous[LEVEL_OBJECT] = if_needed(previous[LEVEL_OBJECT], use, address);
    return ends;
}
