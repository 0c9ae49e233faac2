// Tier 4: the maximal causal model of a window as a formula for Z3. Each open node has an integer
// time, and runs if that is negative; the use is at time 0.
#ifndef UFO_PREDICT_FORMULA_H
#define UFO_PREDICT_FORMULA_H

#include "predict/search/window.h"

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

// With ANSWER_YES, times[i] is that of the window's ith open node. Meant for a process that then
// exits: it frees nothing, takes no lock that another thread could have held at a fork, and ends
// the process on any error in Z3, such as running out of memory.
enum answer formula_solve(const struct window *window, int64_t *times);

#endif
