// The policies of a search run (struct plan_search): rules, random sites and random priorities.
#ifndef UFO_RUNTIME_SEARCH_H
#define UFO_RUNTIME_SEARCH_H

#include "runtime/steer/hold.h"

struct search_state {
    bool holds_next;   // at its next use of the heap, or its next synchronisation step
    site_id previous;  // of its last synchronisation step
    bool has_unlocked; // in that step; any locks that it still holds may guard other things
    uint32_t region;   // how many of those it has made
    uint32_t frees;
    uint32_t overtook;        // a rule, from 1, whose held threads this one has just passed
    uint32_t outer_locks;     // that it held then
    _Atomic uint32_t demoted; // 0, or how many demotions there had been after its last one
    uint64_t draws;           // of random numbers
    uint32_t visited[64];     // hashes of the sites that it has been to since that step
};

THREAD_STATE(search_state)

static inline bool search_is_on(void) {
    return settings.file.plan.search.seed;
}

void search_start(void);

// As steer_before().
bool search_before(struct thread *self, const struct next_step *step, struct block *freed);
// As steer_passes_atomic(), for a site that no rule names.
bool search_passes_atomic(struct thread *self, site_id site);
// As steer_freed().
bool search_freed(struct thread *self, const struct block *block);

#endif
