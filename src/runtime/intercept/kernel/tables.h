// One lock for all that the runtime remembers about the kernel's objects. It is held only for a
// moment, and never across a system call or an event.
#ifndef UFO_RUNTIME_TABLES_H
#define UFO_RUNTIME_TABLES_H

#include "runtime/intercept/call.h"

// False, with nothing to unlock, if the call is not being recorded.
bool tables_lock(const struct call *call);
void tables_unlock(const struct call *call);

#endif
