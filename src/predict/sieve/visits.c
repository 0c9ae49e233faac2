// The visits that do not fit in their word.
#include "predict/sieve/state.h"

enum { LONGEST_HOT_LIST = 6 };

static const uint32_t LAST_TOUCHED = UINT32_MAX;

// The hot visits of a word that many threads use. A write has to do only with those that have been
// touched since the last, which are linked by their threads + 1.
struct crowd {
    GArray *visits; // by thread
    uint32_t touched;
};

struct visit *visits_push(struct sieve *sieve, uint32_t *list, uint32_t thread) {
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

static struct crowd *crowd_of(struct sieve *sieve, struct word *word) {
    if (word->has_crowd)
        return g_hash_table_lookup(sieve->crowds, word);
    struct crowd *crowd = g_new(struct crowd, 1);
    *crowd = (struct crowd){g_array_new(FALSE, FALSE, sizeof(struct visit)), LAST_TOUCHED};
    g_hash_table_insert(sieve->crowds, word, crowd);
    word->has_crowd = true;
    return crowd;
}

static struct visit *member_of(struct crowd *crowd, uint32_t thread) {
    unsigned low = 0, high = crowd->visits->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        struct visit *visit = &g_array_index(crowd->visits, struct visit, middle);
        if (visit->thread == thread)
            return visit;
        if (visit->thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    g_array_insert_val(crowd->visits, low, ((struct visit){.thread = thread}));
    return &g_array_index(crowd->visits, struct visit, low);
}

struct visit *visits_find_far(struct sieve *sieve, struct word *word, uint32_t thread) {
    unsigned length = 0;
    for (uint32_t link = word->hot; link; link = visit_at(sieve, link)->next, length++)
        if (visit_at(sieve, link)->thread == thread)
            return visit_at(sieve, link);
    if (length < LONGEST_HOT_LIST)
        return visits_push(sieve, &word->hot, thread);
    struct crowd *crowd = crowd_of(sieve, word);
    struct visit *visit = member_of(crowd, thread);
    if (!visit->next) {
        visit->next = crowd->touched;
        crowd->touched = thread + 1;
    }
    return visit;
}

struct visit *visits_pop_touched(struct sieve *sieve, struct word *word) {
    struct crowd *crowd = crowd_of(sieve, word);
    if (crowd->touched == LAST_TOUCHED)
        return NULL;
    struct visit *visit = member_of(crowd, crowd->touched - 1);
    crowd->touched = visit->next;
    visit->next = 0;
    return visit;
}

GArray *visits_take_crowd(struct sieve *sieve, struct word *word) {
    g_autofree struct crowd *crowd = crowd_of(sieve, word);
    g_hash_table_remove(sieve->crowds, word);
    word->has_crowd = false;
    return crowd->visits;
}
