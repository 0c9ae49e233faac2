// Delays one thread. Every hold ends: by its goal, by the supervisor when no other thread can run,
// or by a time-out.
#ifndef UFO_RUNTIME_HOLD_H
#define UFO_RUNTIME_HOLD_H

#include "runtime/core/thread.h"

// Returns whether the goal was reached.
bool hold_thread(struct thread *self, struct hold_goal goal);

void hold_reset(void);

#endif
