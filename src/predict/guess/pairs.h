// Finds and ranks the pairs of nodes that are worth running the other way round.
#ifndef UFO_PREDICT_PAIRS_H
#define UFO_PREDICT_PAIRS_H

#include "predict/model/model.h"

struct pair {
    uint32_t early, late; // nodes, in recorded order
    uint32_t object;
    bool is_use_and_free;
    double cost;
    uint64_t key, undo_key;
};

// The cheapest first. Of the pairs that two sites make, only a few are kept.
GArray *pairs_find(const struct model *model);

#endif
