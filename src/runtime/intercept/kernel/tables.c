#include "runtime/intercept/kernel/tables.h"

#include "runtime/core/process.h"

// A thread that holds the lock counts as in the runtime, which keeps its signal handlers out.
bool tables_lock(const struct call *call) {
    if (!call->self || !thread_enter())
        return false;
    spin_acquire(&process.lock);
    return true;
}

void tables_unlock(const struct call *call) {
    spin_release(&process.lock);
    thread_leave(call->self);
}
