// Proposes schedules beyond the model: each reverses two conflicting operations, or puts a use
// after a free that only the flow of data kept it from. A re-run is their only judge.
#ifndef UFO_PREDICT_GUESS_H
#define UFO_PREDICT_GUESS_H

#include "predict/model/model.h"

// Adds the most promising guesses to the analysis. The model must not have been reduced.
void guess_schedules(const struct model *model, uint64_t process_key, struct analysis *analysis);

#endif
