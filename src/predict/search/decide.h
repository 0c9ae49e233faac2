// Decides one candidate, by the cheapest tier that can.
#ifndef UFO_PREDICT_DECIDE_H
#define UFO_PREDICT_DECIDE_H

#include "predict/search/cut.h"

enum verdict {
    VERDICT_OPEN,
    VERDICT_REFUTED,
    VERDICT_NEEDS_OTHER_LINKS, // no schedule in which each read keeps its writer, and so on
    VERDICT_FOUND,
};

// In each of these, a schedule that is found has passed the checker and is left in `schedule`.

// Tiers 1 to 3. With a NULL schedule it only tries to refute.
enum verdict decide_cheaply(const struct model *model, struct candidate candidate,
                            GArray *schedule);

// Tier 4, over windows that widen up to `widest` open nodes.
enum verdict decide_by_solver(const struct model *model, struct candidate candidate, size_t widest,
                              double seconds, GArray *schedule);

#endif
