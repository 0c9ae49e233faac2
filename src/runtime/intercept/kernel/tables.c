#include "runtime/intercept/kernel/tables.h"

static spin_lock lock;

// A thread that holds the lock counts as in the runtime, which keeps its signal handlers out.
bool tables_lock(const struct call *call) {
    if (!call->self || !thread_enter())
        return false;
    spin_acquire(&lock);
    return true;
}

void tables_unlock(const struct call *call) {
    spin_release(&lock);
    thread_leave(call->self);
}

// The holder is not in the child. An entry that it left half written costs an edge at worst.
static void release_in_child(void) {
    spin_release(&lock);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, release_in_child);
}
