// The sieve's view of accesses and frees.
#include "predict/sieve/state.h"

enum {
    KILLS_KEPT = 1024,
    // A word that thousands of threads use keeps several visits for some, not a long search for
    // all.
    SEARCH_LENGTH = 16,
};

static struct visit *visit_at(const struct sieve *sieve, uint32_t link) {
    return &g_array_index(sieve->visits, struct visit, link);
}

static struct visit *push_visit(struct sieve *sieve, uint32_t *list, uint32_t thread) {
    uint32_t link = sieve->spare_visits;
    if (link) {
        sieve->spare_visits = visit_at(sieve, link)->next;
    } else {
        link = sieve->visits->len;
        g_array_set_size(sieve->visits, link + 1);
    }
    *visit_at(sieve, link) = (struct visit){.next = *list, .thread = thread};
    *list = link;
    return visit_at(sieve, link);
}

static bool is_empty(const struct visit *visit) {
    return !visit->used && !visit->entered;
}

static inline struct visit *hot_visit(struct sieve *sieve, struct word *word, uint32_t thread) {
    for (struct visit *visit = word->near; visit < word->near + G_N_ELEMENTS(word->near); visit++)
        if (visit->thread == thread || is_empty(visit)) {
            visit->thread = thread;
            return visit;
        }
    uint32_t link = word->hot;
    for (int seen = 0; link && seen < SEARCH_LENGTH; seen++, link = visit_at(sieve, link)->next)
        if (visit_at(sieve, link)->thread == thread)
            return visit_at(sieve, link);
    return push_visit(sieve, &word->hot, thread);
}

static void kill_clear(void *kill) {
    lock_history_release(((struct kill *)kill)->lock);
}

static void add_kills(struct sieve *sieve, const struct visit *reader, uint32_t writer,
                      uint32_t position) {
    const GArray *locks = sieve->order->threads[writer].held;
    for (unsigned i = 0; locks && i < locks->len; i++) {
        const struct held *held = &g_array_index(locks, struct held, i);
        const struct section *last =
            lock_history_find(held->history, reader->thread, reader->read_last);
        if (held->shared || (!last && reader->read_first == reader->read_last))
            continue;
        GArray **kills = &sieve->threads[reader->thread].kills;
        if (!*kills) {
            *kills = g_array_new(FALSE, FALSE, sizeof(struct kill));
            g_array_set_clear_func(*kills, kill_clear);
        }
        if ((*kills)->len == 2 * KILLS_KEPT)
            g_array_remove_range(*kills, 0, KILLS_KEPT);
        struct kill kill = {lock_history_retain(held->history), reader->read_first,
                            last ? last->unlock + 1 : reader->read_last, writer, position};
        g_array_append_val(*kills, kill);
    }
}

static void overwrite_read(struct sieve *sieve, struct visit *visit, uint32_t writer,
                           uint32_t position, bool must_follow) {
    if (visit->read_last && must_follow &&
        order_reach(sieve->order, writer, visit->thread) < visit->read_last)
        add_kills(sieve, visit, writer, position);
    visit->read_first = visit->read_last = 0;
}

// A write that must follow the previous one must also follow every read of that one which runs.
static void overwrite_reads(struct sieve *sieve, struct word *word, uint32_t writer,
                            uint32_t position, uint8_t mask) {
    bool follows = mask && (!word->written ||
                            order_reach(sieve->order, writer, word->writer) >= word->written);
    for (size_t i = 0; i < G_N_ELEMENTS(word->near); i++)
        overwrite_read(sieve, &word->near[i], writer, position, follows);
    for (uint32_t link = word->hot; link; link = visit_at(sieve, link)->next)
        overwrite_read(sieve, visit_at(sieve, link), writer, position, follows);
    for (uint32_t link = word->cold; link && visit_at(sieve, link)->used >= word->written;
         link = visit_at(sieve, link)->next)
        overwrite_read(sieve, visit_at(sieve, link), writer, position, follows);
}

static void write_word(struct sieve *sieve, struct word *word, uint32_t thread, uint32_t position,
                       uint8_t mask) {
    // Visits do not say which bytes they read, so only a write of the same bytes is sure to matter.
    overwrite_reads(sieve, word, thread, position, mask == 0xff || mask == word->mask ? mask : 0);
    word->writer = thread;
    word->written = position;
    word->mask = mask;
    word->is_atomic = word->is_silent = false;
}

static void access_word(struct sieve *sieve, const struct event *event, struct word *word,
                        uint8_t mask) {
    uint32_t position = position_of(event->time, PHASE_STEP);
    bool writes = event->kind == EVENT_WRITE, hot = event->flags & FLAG_SPAN;
    // A span goes on to read the bytes that it does not write.
    uint8_t read_mask = hot ? (writes ? ~mask : 0xff) : writes ? 0 : mask;
    if (read_mask & word->mask && (hot || !word->is_silent))
        order_add(sieve->order, event->thread, position, word->writer, word->written);
    if (writes) {
        bool is_atomic = event->flags & FLAG_ATOMIC && event->flags & FLAG_VALUE;
        bool is_silent = is_atomic && word->is_atomic && word->value == (uint32_t)event->value &&
                         (word->is_silent || word->writer != event->thread);
        write_word(sieve, word, event->thread, position, hot ? 0xff : mask);
        word->value = (uint32_t)event->value;
        word->is_atomic = is_atomic;
        word->is_silent = is_silent;
    }
    if (event->flags & FLAG_ECHO)
        return;
    struct visit *visit =
        hot ? hot_visit(sieve, word, event->thread) : push_visit(sieve, &word->cold, event->thread);
    visit->used = position;
    if (hot || (!writes && (!word->written || mask & word->mask)))
        visit->read_first = visit->read_last = position;
}

void sieve_access(struct sieve *sieve, const struct event *event) {
    FOR_EACH_WORD (address, event)
        access_word(sieve, event, word_map_at(sieve->words, address), event_mask(event, address));
}

void sieve_summary(struct sieve *sieve, const struct event *event) {
    uint32_t accessed = MIN(summary_last_access(event), sieve->threads[event->thread].latest);
    uint32_t written = MIN(summary_last_write(event), accessed);
    FOR_EACH_WORD (address, event) {
        struct word *word = word_map_at(sieve->words, address);
        if (written) {
            word->writer = event->thread;
            word->written = position_of(written, PHASE_WRITES);
            word->mask = 0xff;
            word->is_atomic = word->is_silent = false;
        }
        struct visit *visit = hot_visit(sieve, word, event->thread);
        visit->used = MAX(visit->used, position_of(accessed, PHASE_USES));
        visit->read_last = position_of(accessed, PHASE_READS);
    }
}

struct word *sieve_use(struct sieve *sieve, const struct event *event) {
    struct word *word = word_map_at(sieve->words, event->address);
    hot_visit(sieve, word, event->thread)->used = position_of(event->time, PHASE_STEP);
    return word;
}

void sieve_enter(struct sieve *sieve, const struct event *event) {
    struct visit *visit =
        hot_visit(sieve, word_map_at(sieve->words, event->address), event->thread);
    visit->entered = position_of(event->time, PHASE_STEP);
}

struct drop {
    struct sieve *sieve;
    const struct event *event;
    struct visit judged; // neighbouring words tend to share a verdict
};

// A use that is itself an unlock still holds its lock, and one that is a lock does not yet.
static const struct section *section_of_use(const struct lock_history *lock,
                                            const struct visit *use) {
    return lock_history_find(lock, use->thread, use->used - 1);
}

static bool is_refuted(const struct sieve *sieve, const struct visit *use, uint32_t freer) {
    if (order_reach(sieve->order, freer, use->thread) >= use->used)
        return true;
    const GArray *kills = sieve->threads[use->thread].kills;
    for (unsigned i = kills ? kills->len : 0; i--;) {
        const struct kill *kill = &g_array_index(kills, struct kill, i);
        if (kill->after < use->used && use->used < kill->until &&
            order_reach(sieve->order, freer, kill->killer) >= kill->position &&
            section_of_use(kill->lock, use))
            return true;
    }
    return false;
}

static void judge(struct drop *drop, const struct visit *use) {
    struct sieve *sieve = drop->sieve;
    const struct event *free = drop->event;
    if (use->thread == free->thread ||
        (use->thread == drop->judged.thread && use->used == drop->judged.used))
        return;
    drop->judged = *use;
    sieve->candidates++;
    if (is_refuted(sieve, use, free->thread))
        return;
    GArray **doubts = &sieve->threads[free->thread].doubts;
    if (!*doubts)
        *doubts = g_array_new(FALSE, FALSE, sizeof(struct doubt));
    struct doubt doubt = {{event_site(free), free->time, position_time(use->used)}, *use};
    g_array_append_val(*doubts, doubt);
}

void sieve_rejudge(struct sieve *sieve, uint32_t thread, const struct lock_history *lock) {
    GArray *doubts = sieve->threads[thread].doubts;
    for (unsigned i = doubts->len; i--;) {
        const struct visit *use = &g_array_index(doubts, struct doubt, i).use;
        const struct section *section = section_of_use(lock, use);
        const struct held *held = order_held(sieve->order, thread, lock);
        if (section && held && !(section->shared && held->shared) &&
            held->since <
                position_of(g_array_index(doubts, struct doubt, i).suspect.free_time, PHASE_STEP) &&
            is_refuted(sieve, use, thread))
            g_array_remove_index_fast(doubts, i);
    }
}

void sieve_give_up(struct sieve *sieve, uint32_t thread) {
    g_autoptr(GArray) doubts = g_steal_pointer(&sieve->threads[thread].doubts);
    for (unsigned i = 0; doubts && i < doubts->len; i++) {
        const struct suspect *suspect = &g_array_index(doubts, struct doubt, i).suspect;
        GArray *all = sieve->suspects;
        struct suspect *last = all->len ? &g_array_index(all, struct suspect, all->len - 1) : NULL;
        if (last && last->free_time == suspect->free_time)
            last->use_time = MIN(last->use_time, suspect->use_time);
        else
            g_array_append_val(all, *suspect);
    }
}

static void drop_visit(struct drop *drop, const struct visit *visit) {
    if (drop->event->kind == EVENT_FREE && visit->entered)
        judge(drop, &(struct visit){.thread = visit->thread, .used = visit->entered});
    if (drop->event->kind == EVENT_FREE && visit->used)
        judge(drop, visit);
}

static void drop_word(void *state, void *entry) {
    struct drop *drop = state;
    struct word *word = entry;
    for (size_t i = 0; i < G_N_ELEMENTS(word->near); i++)
        drop_visit(drop, &word->near[i]);
    for (int cold = 0; cold < 2; cold++)
        for (uint32_t link = cold ? word->cold : word->hot, next; link; link = next) {
            struct visit *visit = visit_at(drop->sieve, link);
            drop_visit(drop, visit);
            next = visit->next;
            visit->next = drop->sieve->spare_visits;
            drop->sieve->spare_visits = link;
        }
    sync_object_free(word->object);
}

void sieve_drop(struct sieve *sieve, const struct event *event) {
    struct drop drop = {sieve, .event = event};
    word_map_visit(sieve->words, event->address, event->size, true, drop_word, &drop);
}
