// Runs Z3 in a process of its own, since its time-out is only a request, and it may crash.
#ifndef UFO_PREDICT_SOLVER_H
#define UFO_PREDICT_SOLVER_H

#include "predict/search/formula.h"

// With ANSWER_YES, appends the nodes that run before the use to `schedule`.
enum answer solver_ask(const struct window *window, double seconds, GArray *schedule);

#endif
