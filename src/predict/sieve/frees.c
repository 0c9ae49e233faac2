// The sieve's verdict on each use of a block that is freed.
#include "predict/sieve/state.h"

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

// Only the frees within the section can gain by it, and the doubts are in order of time.
void sieve_rejudge(struct sieve *sieve, uint32_t thread, const struct lock_history *lock) {
    GArray *all = sieve->threads[thread].doubts;
    struct doubt *doubts = (struct doubt *)all->data;
    const struct held *held = order_held(sieve->order, thread, lock);
    unsigned kept = all->len;
    while (held && kept &&
           position_of(doubts[kept - 1].suspect.free_time, PHASE_STEP) > held->since)
        kept--;
    for (unsigned i = kept; i < all->len; i++) {
        const struct section *section = section_of_use(lock, &doubts[i].use);
        if (!section || (section->shared && held->shared) ||
            !is_refuted(sieve, &doubts[i].use, thread))
            doubts[kept++] = doubts[i];
    }
    g_array_set_size(all, kept);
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
    g_autoptr(GArray) crowd = word->has_crowd ? visits_take_crowd(drop->sieve, word) : NULL;
    for (unsigned i = 0; crowd && i < crowd->len; i++)
        drop_visit(drop, &g_array_index(crowd, struct visit, i));
    sync_object_free(word->object);
}

void sieve_drop(struct sieve *sieve, const struct event *event) {
    struct drop drop = {sieve, .event = event};
    word_map_visit(sieve->words, event->address, event->size, true, drop_word, &drop);
}
