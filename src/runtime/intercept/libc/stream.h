// What every call on a FILE does. A FILE is a heap block that fclose frees, so passing one is a
// use. The streams are untyped here so that <stdio.h> can stay out.
#ifndef UFO_RUNTIME_STREAM_H
#define UFO_RUNTIME_STREAM_H

#include "runtime/intercept/call.h"

// Before a call that may send output.
void stream_sends(const struct call *call, void *stream);

// These bracket a call that may take input; the second takes what the first returned.
uintptr_t stream_awaits(const struct call *call, void *stream);
void stream_received(const struct call *call, uintptr_t channel);

#endif
