#include "runtime/core/defer.h"

#include "runtime/core/fault.h"
#include "runtime/core/thread.h"

#include <ucontext.h>

enum { FIRST_REAL_TIME = 32 };

// A fault would only come again, and a real-time signal would lose its place in the queue.
static bool can_wait(int number) {
    return number < FIRST_REAL_TIME && !fault_is_crash(number) && number != SIGTRAP &&
           number != SIGSYS;
}

bool defer_signal(int number, siginfo_t *details, void *machine) {
    struct thread *self = ufo_hot.thread;
    // A hold may last until another thread has had the handler's answer.
    if (!self || !self->busy || self->is_held || !can_wait(number))
        return false;
    struct {
        uint64_t handler, flags, restorer, mask;
    } action;
    uint64_t bit = UINT64_C(1) << (number - 1);
    if (SYS(rt_sigaction, number, NULL, &action, sizeof bit) != 0 || action.flags & SA_RESETHAND)
        return false;
    SYS(rt_sigprocmask, SIG_BLOCK, &bit, NULL, sizeof bit);
    long process = SYS(getpid, 0), thread = SYS(gettid, 0);
    if ((action.flags & SA_SIGINFO ? SYS(rt_tgsigqueueinfo, process, thread, number, details)
                                   : SYS(tgkill, process, thread, number)) != 0)
        return false;
    ((ucontext_t *)machine)->uc_sigmask.__val[0] |= bit;
    self->deferred_signals |= bit;
    return true;
}
