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

// Whether there is no schedule, whatever serves each read and wait.
bool refute_with_any_links(const struct model *model, struct candidate candidate);

// Tries only to refute, and only with the recorded links. Never gives VERDICT_FOUND.
enum verdict refute_with_recorded_links(const struct model *model, struct candidate candidate);

// In these two, a schedule that is found has passed the checker and is left in `schedule`.

// The same, and then tries the greedy scheduler.
enum verdict decide_with_recorded_links(const struct model *model, struct candidate candidate,
                                        GArray *schedule);

// Asks Z3, over windows that widen up to `widest` open nodes.
enum verdict decide_by_solver(const struct model *model, struct candidate candidate, size_t widest,
                              double seconds, GArray *schedule);

#endif
