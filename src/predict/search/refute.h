// Refutes a candidate by what every schedule must have, with no solver.
#ifndef UFO_PREDICT_REFUTE_H
#define UFO_PREDICT_REFUTE_H

#include "predict/search/cut.h"

// True only if no schedule keeps the cut's order. Grows the cut by what it finds to be needed.
bool refute(struct cut *cut);

// The cycle through a section that stays open: it has to come after every other section on its
// lock, yet one of those has to follow something inside it.
bool refute_by_reversal(const struct cut *cut, const struct op *stuck);

// Whether every schedule of the cut runs `start` before `node`. Both are in the cut. It sees more
// than the cut's order does, and costs a sweep from one to the other.
bool must_follow(const struct cut *cut, uint32_t start, uint32_t node);

#endif
