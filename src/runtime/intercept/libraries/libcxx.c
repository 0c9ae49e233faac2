// libc++ keeps more of its synchronisation out of line than libstdc++ does, where no hook sees it.
// This declares the order that those functions give. The layouts are those of its ABI version 1.
#include "runtime/intercept/libraries/cxx_references.h"
#include "runtime/intercept/libraries/shimmed.h"
#include "runtime/intercept/lock.h"

struct once {
    struct call call;
    volatile uintptr_t *flag;
    void *argument;
    void (*routine)(void *);
};

static struct once once_begins(struct call call, volatile uintptr_t *flag, void *argument,
                               void (*routine)(void *)) {
    step_use(&call, flag);
    return (struct once){call, flag, argument, routine};
}

// The library is about to set every bit of the flag. Later callers only load it, so they are
// ordered by the value that they read.
static void once_runs(void *argument) {
    const struct once *once = argument;
    once->routine(once->argument);
    call_releases(&once->call, (uintptr_t)once->flag, 0);
    struct atomic_operation operation;
    step_begin_atomic(&operation, &once->call, once->flag, sizeof *once->flag, false, true);
    step_end_atomic(&operation, 0, UINTPTR_MAX, true);
}

static void once_passed(const struct once *once) {
    call_acquires(&once->call, (uintptr_t)once->flag, 0);
}

// It is made of a mutex and two condition variables, which are its inside. The timed calls are
// inline and take that mutex in view, so the whole goes by the address of another word.
struct shared_mutex {
    uintptr_t inner_mutex, whole;
};

static void mutex_wanted(const struct call *call, struct shared_mutex *mutex) {
    sync_touch(call, EVENT_LOCK, &mutex->whole);
    lock_go_inside(call);
}

static bool mutex_tried(struct call call, struct shared_mutex *mutex, bool is_shared,
                        bool is_taken) {
    call = lock_come_out(call);
    if (is_taken)
        lock_taken(&call, &mutex->whole, is_shared);
    else
        lock_busy(&call, &mutex->whole);
    return is_taken;
}

static void mutex_unlock(struct call call, struct shared_mutex *mutex,
                         void (*unlock)(struct shared_mutex *)) {
    if (!lock_levels(&call, &mutex->whole)) { // a timed call took it
        unlock(mutex);
        return;
    }
    lock_releasing(&call, &mutex->whole, NULL);
    lock_go_inside(&call);
    unlock(mutex);
    lock_come_out(call);
}

// Each count is one less than the number of owners.
enum { NO_OWNER = -1, ONE_OWNER = 0 };

struct counts {
    const void *table;
    _Atomic long strong, weak;
};

// Adds to a count in view, unless it stands at `bound`. Returns whether it did.
static bool changes_count(const struct call *call, _Atomic long *count, long change, long bound) {
    struct atomic_operation operation;
    step_begin_atomic(&operation, call, count, sizeof *count, true, true);
    long old = *count;
    while (old != bound && !atomic_compare_exchange_weak(count, &old, old + change))
        continue;
    step_end_atomic(&operation, old, old + change, old != bound);
    return old != bound;
}

// The library calls the program's own code to free the block. Without a frame for this call, that
// code's stack would lack the line that dropped the last owner.
static void destroys_counts(const struct call *call, struct counts *counts,
                            void (*real)(struct counts *)) {
    if (call->self)
        context_push(call->self, site_context(call->site), ARCH_CURRENT_ADDRESS(),
                     __builtin_frame_address(0));
    real(counts);
    if (call->self && ufo_hot.thread)
        context_pop(call->self);
}

// What a promise shares with its futures. Whoever sets the result signals under the mutex, so that
// signal stands for the flag that the library tests unseen.
struct state {
    const void *table;
    long count;
    void *exception;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    unsigned flags;
};

void _ZNSt3__117__assoc_sub_state4waitEv(struct state *state);

static void sets(const struct call *call, struct state *state) {
    if (state)
        call_writes(call, &state->flags, sizeof state->flags);
}

// Call with the mutex held, so that the setter's whole critical section comes first.
static void follows_setter(const struct call *call, struct state *state) {
    call_acquires(call, (uintptr_t)&state->condition, 0);
}

static void awaits(const struct call *call, struct state *state) {
    REAL_LATE(_ZNSt3__117__assoc_sub_state4waitEv)(state);
    if (!call->self)
        return;
    pthread_mutex_lock(&state->mutex);
    follows_setter(call, state);
    pthread_mutex_unlock(&state->mutex);
}

// An owner may lock the state once more as it leaves, so it releases both before and after. If
// future::get throws, the second release has to wait until the exception is caught.
static __thread const struct state *leaving __attribute__((tls_model("initial-exec")));

static void leaves(const struct call *call, const struct state *state) {
    cxx_drops(call, state, false);
    leaving = state;
}

static void has_left(const struct call *call) {
    cxx_drops(call, leaving, false);
    leaving = NULL;
}

void *__cxa_current_primary_exception(void);
void __cxa_decrement_exception_refcount(void *exception);

static void drops_caught_exception(const struct call *call) {
    if (!call->self || !process.threaded)
        return;
    void *exception = REAL_LATE(__cxa_current_primary_exception)();
    REAL_LATE(__cxa_decrement_exception_refcount)(exception);
    cxx_drops(call, exception, true);
}

struct locale {
    const struct counts *shared; // has only the first count
};

const struct locale *_ZNSt3__16locale7classicEv(void);

// Streams copy their locale all the time, so only the last owner is ordered after the others.
static void drops_locale(const struct call *call, const struct locale *locale) {
    if (call->self && process.threaded &&
        locale->shared != REAL_LATE(_ZNSt3__16locale7classicEv)()->shared)
        cxx_drops(call, locale->shared, locale->shared->strong == ONE_OWNER);
}

#include "runtime/intercept/libraries/libcxx.def"
