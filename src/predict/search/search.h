// Decides the candidates of a model. Those with the same two sites form a group, whose search stops
// at its first schedule.
#ifndef UFO_PREDICT_SEARCH_H
#define UFO_PREDICT_SEARCH_H

#include "predict/model/model.h"
#include "predict/predict.h"

// Adds predictions that `analysis` lacks, and counts the undecided. Returns how many candidates
// there were. Unless the search is `maximal`, it is enough to refute a candidate given the recorded
// links, and other links get a bounded try.
uint64_t search_model(const struct model *model, const struct predict_options *options,
                      bool maximal, struct analysis *analysis);

// Whether the work on a free at this site belongs to the shard.
bool search_is_in_shard(const struct predict_options *options, site_id free);

#endif
