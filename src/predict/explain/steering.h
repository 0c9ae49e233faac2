// Makes plans. Real programs do not repeat exactly, so a plan keeps only the few orders that
// matter.
#ifndef UFO_PREDICT_STEERING_H
#define UFO_PREDICT_STEERING_H

#include "predict/model/model.h"

// Two nodes of different threads on one object, which a schedule runs in this order.
struct conflict {
    uint32_t first, then;
    bool serves; // the second takes its value or its permit from the first
};

// Those that no earlier one implies, in the schedule's order.
GArray *conflicts_of(const struct model *model, const GArray *schedule);

struct steering *steering_new(void);
// Does nothing unless both nodes are points. A `first` of NONE stands for the user's arrival.
void steering_add(struct steering *steering, const struct model *model, uint32_t first,
                  uint32_t then);
// The same, but the thread waits after `then`.
void steering_add_afterwards(struct steering *steering, const struct model *model, uint32_t first,
                             uint32_t then);

struct steering *steering_for_schedule(const struct model *model,
                                       const struct prediction *prediction, const GArray *schedule,
                                       const GArray *conflicts);

// Until now a point has held a thread's number and a time. One more pass over the trace makes those
// a key and an occurrence, in all of the analysis's plans.
bool steering_resolve(struct analysis *analysis, const struct process *process, GError **error);

#endif
