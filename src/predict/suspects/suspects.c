// A block's allocation and free are logged only when it is freed. So the first pass collects the
// freed blocks, and the second looks each use up among them.
#include "predict/suspects/suspects.h"

#include "predict/events/lives.h"
#include "predict/suspects/conflicts.h"

enum {
    MOST_BLOCKS = 1 << 21,
    MOST_SUSPECTS = 1 << 16,
    MOST_VISITS = 1 << 18,
    MOST_FREES_OF_A_USE = 8,
};

struct dead_block {
    uint64_t start, size;
    site_id alloc, free;
    struct moment freed;
    uint32_t allocator;  // a thread
    uint32_t first_user; // a thread + 1; 0 if there has been none
};

// The uses of one allocation's blocks at one site. The key is the two sites.
struct use_group {
    struct key_pair key;
    unsigned free_count;
    struct suspect suspects[MOST_FREES_OF_A_USE];
};

// One thread's uses of one block, of which only the first and the last are kept. The key is the
// block's number and the thread.
struct visit {
    struct key_pair key;
    struct dated_use {
        site_id site;
        uint32_t time;
    } first, last;
    uint32_t locks; // how many the thread held at the last
};

// A thread's last use of a life that is no block's. The key is the time of its end and the thread.
struct last_use {
    struct key_pair key;
    struct dated_use use;
    const struct life_end *end;
};

struct finder {
    struct analysis *analysis;
    GArray *blocks;
    struct event alloc; // the latest
    struct hard_order *order;
    struct conflict_finder *conflicts;
    GHashTable *groups;     // of struct use_group
    GHashTable *visits;     // of struct visit
    struct lock_set *locks; // of each thread
    GHashTable *shared;     // allocation sites with a block that more than one thread has touched
    struct life_index *lives;
    GHashTable *last_uses; // of struct last_use
};

static void add_dead_block(struct finder *finder, const struct event *free) {
    struct action alloc = block_allocation(&finder->alloc, free);
    APPEND(finder->blocks, struct dead_block, free->address, MAX(free->size, 1), alloc.site,
           event_site(free), .freed = {free->thread, free->time}, .allocator = alloc.thread);
}

static void collect(void *state, const struct event *events, size_t count) {
    struct finder *finder = state;
    for (const struct event *event = events; event < events + count; event++) {
        life_index_add(finder->lives, event);
        if (event->kind == EVENT_ALLOC)
            finder->alloc = *event;
        else if (event->kind == EVENT_FREE && finder->blocks->len < MOST_BLOCKS)
            add_dead_block(finder, event);
        else if (event->kind == EVENT_JOIN)
            hard_order_add_join(finder->order, event);
    }
}

// The block that held an address at some time. Where addresses are reused, it is the next to be
// freed of those that start at the nearest address.
static struct dead_block *block_at(const struct finder *finder, uint64_t address, uint32_t time) {
    struct dead_block *blocks = (struct dead_block *)finder->blocks->data;
    size_t after = 0;
    SKIP_WHILE(after, finder->blocks->len, blocks[middle].start <= address);
    if (!after)
        return NULL;
    uint64_t start = blocks[after - 1].start;
    size_t next = 0;
    if (after > 1 && blocks[after - 2].start == start)
        SKIP_WHILE(next, after, blocks[middle].start < start || blocks[middle].freed.time < time);
    else
        next = after - 1;
    return next < after && address - start < blocks[next].size ? &blocks[next] : NULL;
}

static void add_suspect(struct finder *finder, struct suspect suspect) {
    struct key_pair key = {suspect.alloc, suspect.use};
    struct use_group *group = pair_table_within(finder->groups, key, sizeof *group, MOST_SUSPECTS);
    if (!group)
        return;
    unsigned at = 0;
    while (at < group->free_count && group->suspects[at].free != suspect.free)
        at++;
    if (at == MOST_FREES_OF_A_USE)
        return;
    suspect.is_same_block |= group->suspects[at].is_same_block;
    suspect.is_exposed |= group->suspects[at].is_exposed;
    group->suspects[at] = suspect;
    group->free_count = MAX(group->free_count, at + 1);
}

// Returns whether the thread has let go of a lock under which it last used the block.
static bool note_visit(struct finder *finder, const struct dead_block *block,
                       const struct event *event) {
    struct dated_use use = {event_site(event), moment_of(event).time};
    struct key_pair key = {block - (const struct dead_block *)finder->blocks->data, event->thread};
    struct visit *visit = pair_table_within(finder->visits, key, sizeof *visit, MOST_VISITS);
    if (!visit)
        return false;
    if (!visit->first.site || use.time < visit->first.time)
        visit->first = use;
    if (use.time >= visit->last.time)
        visit->last = use;
    // A summary is logged long after its access, when its thread may hold other locks.
    if (event->kind == EVENT_SUMMARY)
        return false;
    uint32_t before = visit->locks;
    visit->locks = finder->locks[event->thread].count;
    return visit->locks < before;
}

// The thread that allocates a block has it to itself at first, and the one that frees it at last.
static void mark_ends(G_GNUC_UNUSED void *key, void *value, void *state) {
    const struct visit *visit = value;
    struct finder *finder = state;
    const struct dead_block *block =
        &g_array_index(finder->blocks, struct dead_block, visit->key.first);
    if (visit->key.second != block->allocator)
        add_suspect(finder, (struct suspect){block->alloc, visit->first.site, block->free,
                                             .is_exposed = true});
    if (visit->key.second != block->freed.thread)
        add_suspect(finder, (struct suspect){block->alloc, visit->last.site, block->free,
                                             .is_exposed = true});
}

// A thread that frees a block after its own use may, in another run, not be the one to free it.
static void note_use(struct finder *finder, const struct event *event) {
    struct dead_block *block = block_at(finder, event->address, event->time);
    if (!block)
        return;
    struct moment used = moment_of(event);
    bool is_foreign = block->freed.thread != used.thread;
    if (is_foreign && hard_order_holds(finder->order, used, block->freed))
        return;
    block->first_user = block->first_user ?: used.thread + 1;
    if (is_foreign || block->first_user != used.thread + 1)
        g_hash_table_add(finder->shared, (void *)block->alloc);
    bool is_exposed =
        (is_foreign || block->allocator != used.thread) && note_visit(finder, block, event);
    add_suspect(finder, (struct suspect){block->alloc, event_site(event), block->free, is_foreign,
                                         is_exposed, LIFE_BLOCK});
}

// Such a life's allocation may be unknown, so its end stands in for that.
static void suspect_life(struct finder *finder, site_id use, const struct life_end *end,
                         bool is_same, bool is_exposed) {
    enum life_kind kind = life_kind_of(end->life);
    site_id alloc = site_make(life_context(kind, end->alloc, end->site), 0);
    g_hash_table_add(finder->shared, (void *)alloc);
    add_suspect(finder, (struct suspect){alloc, use, end->site, is_same, is_exposed, kind});
}

static void note_use_before(struct finder *finder, const struct event *event,
                            const struct life_end *end) {
    struct dated_use use = {event_site(event), moment_of(event).time};
    suspect_life(finder, use.site, end, true, false);
    struct key_pair key = {end->time, event->thread};
    struct last_use *last = pair_table_within(finder->last_uses, key, sizeof *last, MOST_VISITS);
    if (last && use.time >= last->use.time)
        *last = (struct last_use){key, use, end};
}

static void expose_last_use(G_GNUC_UNUSED void *key, void *value, void *finder) {
    const struct last_use *last = value;
    suspect_life(finder, last->use.site, last->end, true, true);
}

// A use that follows an end may belong to a later life at that address, or may have come too late.
static void note_use_of_lives(struct finder *finder, const struct event *event) {
    struct use_ends ends = life_index_find(finder->lives, event, event->address);
    struct moment used = moment_of(event);
    for (int level = 0; level < LIFE_LEVELS; level++) {
        const struct life_end *next = ends.next[level], *previous = ends.previous[level];
        if (next &&
            !hard_order_holds(finder->order, used, (struct moment){next->thread, next->time}))
            note_use_before(finder, event, next);
        if (previous && !hard_order_holds(finder->order,
                                          (struct moment){previous->thread, previous->time}, used))
            suspect_life(finder, event_site(event), previous, false, false);
    }
}

static void examine(void *state, const struct event *events, size_t count) {
    struct finder *finder = state;
    for (const struct event *event = events; event < events + count; event++) {
        // A lock inside a block is used before it is taken, and released by its last use.
        struct lock_set *locks = &finder->locks[event->thread];
        if (event->kind == EVENT_UNLOCK)
            lock_set_update(locks, event);
        if ((event_is_use(event) || event->kind == EVENT_SUMMARY) && event_site(event)) {
            note_use(finder, event);
            note_use_of_lives(finder, event);
        }
        if (event->kind != EVENT_UNLOCK)
            lock_set_update(locks, event);
        conflicts_add(finder->conflicts, event, locks);
    }
}

static void list_group(G_GNUC_UNUSED void *key, void *value, void *state) {
    const struct use_group *group = value;
    struct finder *finder = state;
    if (g_hash_table_contains(finder->shared, (void *)group->suspects[0].alloc))
        g_array_append_vals(finder->analysis->suspects, group->suspects, group->free_count);
}

bool suspects_find(struct analysis *analysis, const struct process *process, gint64 deadline,
                   GError **error) {
    g_autoptr(GArray) blocks = ARRAY_OF(struct dead_block);
    g_autofree struct hard_order *order = hard_order_new(analysis->threads);
    g_autoptr(GHashTable) groups = pair_table_new(g_free);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) visits = pair_table_new(g_free);
    g_autofree struct lock_set *locks = g_new0(struct lock_set, process->threads);
    g_autoptr(GHashTable) last_uses = pair_table_new(g_free);
    struct finder finder = {analysis, blocks, .order = order, conflicts_new(order),    groups,
                            visits,   locks,  shared,         life_index_new(process), last_uses};
    GError *damage = NULL;
    bool is_read = stream_events_until(process, MAX_TIME, deadline, collect, &finder, &damage);
    SORT_BY(blocks, struct dead_block, start);
    life_index_finish(finder.lives);
    if (is_read)
        stream_events_until(process, MAX_TIME, deadline, examine, &finder, &damage);
    g_hash_table_foreach(visits, mark_ends, &finder);
    g_hash_table_foreach(last_uses, expose_last_use, &finder);
    g_hash_table_foreach(groups, list_group, &finder);
    conflicts_finish(finder.conflicts, analysis->conflicts);
    life_index_free(finder.lives);
    if (damage)
        g_propagate_error(error, damage);
    return !damage;
}
