#include "predict/suspects/conflicts.h"

enum { WORD_BITS = 15, READS_KEPT = 3, MOST_PAIRS = 1 << 14 };

struct last_access {
    struct moment moment;
    site_id site; // 0 if there has been none
    struct lock_set locks;
};

// Words with the same hash push each other out, which only loses pairs.
struct word_history {
    uint64_t word;
    struct last_access write, reads[READS_KEPT]; // the reads since, at different sites
};

struct counted_pair {
    struct key_pair sites;
    uint64_t count;
};

// The locks that were held when an access at a site was last logged.
struct site_locks {
    struct key_pair site;
    struct lock_set locks;
};

struct conflict_finder {
    const struct hard_order *order;
    struct word_history *words;
    GHashTable *pairs; // of struct counted_pair
    GHashTable *sites; // of struct site_locks
};

struct conflict_finder *conflicts_new(const struct hard_order *order) {
    return NEW(struct conflict_finder, order, g_new0(struct word_history, 1 << WORD_BITS),
               pair_table_new(g_free), pair_table_new(g_free));
}

// A summary is logged long after its access, when its thread may hold other locks. NULL if they
// are not known.
static const struct lock_set *locks_at(struct conflict_finder *finder, const struct event *event,
                                       site_id site, const struct lock_set *held) {
    struct key_pair key = {site, 0};
    struct site_locks *known = event->kind == EVENT_SUMMARY
                                   ? g_hash_table_lookup(finder->sites, &key)
                                   : pair_table_at(finder->sites, key, sizeof *known);
    if (event->kind != EVENT_SUMMARY)
        known->locks = *held;
    return known ? &known->locks : NULL;
}

// A thread that is held under a lock that the other needs would keep it out, so it has to wait
// before that lock.
static void add_pair(struct conflict_finder *finder, const struct last_access *early,
                     const struct last_access *late) {
    if (!early->site || early->moment.thread == late->moment.thread ||
        hard_order_holds(finder->order, early->moment, late->moment))
        return;
    struct key_pair sites = {lock_set_common(&early->locks, &late->locks) ?: early->site,
                             lock_set_common(&late->locks, &early->locks) ?: late->site};
    struct counted_pair *pair = pair_table_within(finder->pairs, sites, sizeof *pair, MOST_PAIRS);
    if (pair)
        pair->count++;
}

static void add_read(struct word_history *history, const struct last_access *read) {
    int at = 0;
    while (at < READS_KEPT - 1 && history->reads[at].site && history->reads[at].site != read->site)
        at++;
    history->reads[at] = *read;
}

// A store that no hook saw, and that was noticed at an unlock, stands where a lock was taken.
static site_id site_of_access(const struct event *event, const struct lock_set *held) {
    if (event->kind == EVENT_WRITE && !event_site(event) && held->kept)
        return held->sites[held->kept - 1];
    return event_is_access(event) ? event_site(event) : 0;
}

void conflicts_add(struct conflict_finder *finder, const struct event *event,
                   const struct lock_set *held) {
    site_id site = site_of_access(event, held);
    const struct lock_set *locks = site ? locks_at(finder, event, site, held) : NULL;
    if (!locks)
        return;
    struct last_access access = {moment_of(event), site, *locks};
    uint64_t word = word_of(event->address);
    struct word_history *history =
        &finder->words[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_BITS)];
    if (history->word != word)
        *history = (struct word_history){.word = word};
    if (event->kind == EVENT_READ || (event->kind == EVENT_SUMMARY && !summary_last_write(event))) {
        add_pair(finder, &history->write, &access);
        add_read(history, &access);
        return;
    }
    for (int i = 0; i < READS_KEPT; i++)
        add_pair(finder, &history->reads[i], &access);
    *history = (struct word_history){word, .write = access};
}

static void list_pair(G_GNUC_UNUSED void *key, void *value, void *conflicts) {
    const struct counted_pair *pair = value;
    APPEND(conflicts, struct conflict_sites, pair->sites.first, pair->sites.second, pair->count);
}

void conflicts_finish(struct conflict_finder *finder, GArray *conflicts) {
    g_hash_table_foreach(finder->pairs, list_pair, conflicts);
    g_hash_table_unref(finder->sites);
    g_hash_table_unref(finder->pairs);
    g_free(finder->words);
    g_free(finder);
}
