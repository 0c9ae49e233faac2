// Sending a signal comes before its handler, or before the call that takes it.
#ifndef UFO_RUNTIME_SIGNAL_H
#define UFO_RUNTIME_SIGNAL_H

#include "runtime/intercept/call.h"

// `thread` is the target's handle, or 0 if any thread may get the signal.
void signal_is_sent(const struct call *call, int number, pthread_t thread);
void signal_taken(const struct call *call, int number);

// The thread has learnt that a signal is there, but not which.
void signal_is_pending(const struct call *call);

#endif
