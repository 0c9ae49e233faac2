// Condition variables. A signal is a use, and a wait uses its mutex again on waking.
#include "runtime/intercept/lock.h"

#include <threads.h>

// An unversioned lookup may find the functions for glibc's old layout.
#define REAL_CONDITION(name) REAL_VERSION(name, "GLIBC_2.3.2")

struct waiting {
    struct call call;
    void *condition;
    pthread_mutex_t *mutex;
};

static struct waiting begin_wait(struct call call, void *condition, void *mutex) {
    sync_touch(&call, EVENT_WAIT, condition);
    lock_releasing(&call, mutex, condition);
    call_blocks(&call);
    return (struct waiting){call, condition, mutex};
}

// To let go of the mutex and take it again is the same as waking later.
static void delay_waking(const struct waiting *waiting) {
    REAL(pthread_mutex_unlock)(waiting->mutex);
    lock_wanted(&waiting->call, waiting->mutex);
    REAL(pthread_mutex_lock)(waiting->mutex);
}

static void end_wait(const struct waiting *waiting, bool woken) {
    const struct call *call = &waiting->call;
    if (call->self && call->self->steered)
        delay_waking(waiting);
    call_logs(call, woken ? EVENT_WAKE : EVENT_TIMEOUT, (uintptr_t)waiting->condition, 0);
    lock_taken(call, waiting->mutex, false);
}

// A cancelled thread has the mutex again before its clean-up handlers run.
static void end_cancelled_wait(void *waiting) {
    end_wait(waiting, false);
}

#define WAIT(name, real, parameters, ...)                                                          \
    EXPORT int name parameters {                                                                   \
        struct waiting waiting = begin_wait(CALL(), condition, mutex);                             \
        volatile int result;                                                                       \
        pthread_cleanup_push(end_cancelled_wait, &waiting);                                        \
        result = real(name)(condition, mutex, ##__VA_ARGS__);                                      \
        pthread_cleanup_pop(false);                                                                \
        end_wait(&waiting, result == 0);                                                           \
        return result;                                                                             \
    }

#define POSIX_PAIR pthread_cond_t *condition, pthread_mutex_t *mutex
#define DEADLINE const struct timespec *until

WAIT(pthread_cond_wait, REAL_CONDITION, (POSIX_PAIR))
WAIT(pthread_cond_timedwait, REAL_CONDITION, (POSIX_PAIR, DEADLINE), until)
WAIT(pthread_cond_clockwait, REAL, (POSIX_PAIR, clockid_t clock, DEADLINE), clock, until)
WAIT(cnd_wait, REAL, (cnd_t * condition, mtx_t *mutex))
WAIT(cnd_timedwait, REAL, (cnd_t * condition, mtx_t *mutex, DEADLINE), until)

#define SIGNAL(name, real, type)                                                                   \
    EXPORT int name(type *condition) {                                                             \
        struct call call = CALL();                                                                 \
        sync_touch(&call, EVENT_SIGNAL, condition);                                                \
        call_logs(&call, EVENT_SIGNAL, (uintptr_t)condition, 0);                                   \
        return real(name)(condition);                                                              \
    }

SIGNAL(pthread_cond_signal, REAL_CONDITION, pthread_cond_t)
SIGNAL(pthread_cond_broadcast, REAL_CONDITION, pthread_cond_t)
SIGNAL(cnd_signal, REAL, cnd_t)
SIGNAL(cnd_broadcast, REAL, cnd_t)
