// Tiers 2 and 3: runs a cut in recorded order, except that a node waits while it cannot run or
// would spoil another, and a section that stays open waits for all others on its lock. Linear time.
#ifndef UFO_PREDICT_GREEDY_H
#define UFO_PREDICT_GREEDY_H

#include "predict/search/cut.h"

// Returns the nodes that ran, in order, and says whether that is all of the cut.
GArray *greedy_run(const struct cut *cut, bool *is_complete);

#endif
