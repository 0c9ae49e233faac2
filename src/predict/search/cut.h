// A candidate, and the part of the trace that a schedule for it has to run.
#ifndef UFO_PREDICT_CUT_H
#define UFO_PREDICT_CUT_H

#include "predict/model/model.h"

// Can the use come after the free? A schedule is an array of nodes that has the free and ends with
// the use.
struct candidate {
    uint32_t use, free;
    // For a stale use, the node + 1 that reused the address. If the use can run without it, its
    // pointer cannot have come from the new block.
    uint32_t barred;
};

// A prefix of each thread, closed under an order.
struct cut {
    const struct model *model;
    const struct order *order;
    struct candidate candidate;
    uint32_t user;
    uint32_t *limits; // by thread: its last node in the cut + 1, or 0
    GArray *stuck;    // the LOCK operations whose sections stay open to the end, the user's first
};

// Starts with the free and all that comes before the use in its thread.
struct cut cut_new(const struct model *model, const struct order *order,
                   struct candidate candidate);
void cut_free(struct cut *cut);

void cut_add(struct cut *cut, uint32_t node);

static inline bool cut_has(const struct cut *cut, uint32_t node) {
    return node != NONE && node < cut->limits[cut->model->nodes[node].thread];
}

// NONE if the thread has no node in the cut.
static inline uint32_t cut_last(const struct cut *cut, uint32_t thread) {
    return cut->limits[thread] - 1;
}

// One past its last node.
uint32_t cut_end(const struct cut *cut);

// Whether a node can only run after the use, or after what is barred.
static inline bool candidate_excludes(const struct model *model, const struct order *order,
                                      struct candidate candidate, uint32_t node) {
    return node == candidate.use || model_orders(model, order, candidate.use, node) ||
           (candidate.barred && (node + 1 == candidate.barred ||
                                 model_orders(model, order, candidate.barred - 1, node)));
}

static inline bool cut_excludes(const struct cut *cut, uint32_t node) {
    return candidate_excludes(cut->model, cut->order, cut->candidate, node);
}

// Ends the sections that must end, because a stuck one needs their lock. False if one cannot.
bool cut_close_needed(struct cut *cut);

// Also ends, where that can be done, each section whose lock is taken again later in the cut.
void cut_close_wanted(struct cut *cut);

#endif
