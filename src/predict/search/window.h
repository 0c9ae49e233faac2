// The part of a schedule that the solver may choose. What is frozen has run, in a known order; the
// open nodes may run in any order, or not at all; the rest do not run.
#ifndef UFO_PREDICT_WINDOW_H
#define UFO_PREDICT_WINDOW_H

#include "predict/search/cut.h"

struct window {
    const struct model *model;
    struct candidate candidate;
    const uint32_t *frozen;
    size_t frozen_count;
    GArray *open;  // nodes, each thread's in order
    bool is_whole; // nothing is frozen, and nothing that could run is left out
};

// Thaws the last `width` nodes of what greedy_run() ran, and opens the rest of the cut and about as
// many nodes beyond it. The window borrows `ran`.
struct window window_new(const struct cut *cut, const GArray *ran, size_t width);
void window_free(struct window *window);

#endif
