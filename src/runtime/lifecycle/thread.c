#include "runtime/lifecycle/lifecycle.h"

#include "runtime/core/log.h"
#include "runtime/memory/sampling.h"
#include "runtime/memory/sync.h"
#include "runtime/steer/steer.h"
#include "runtime/step/life.h"

#include <limits.h>
#include <linux/futex.h>

struct lifecycle_state {
    uint32_t children;    // how many threads it has created
    uint32_t exit_rounds; // how often the destructor of exit_key has run
};

THREAD_STATE(lifecycle_state)
DEFINE_THREAD_STATE(lifecycle_state, sizeof(struct lifecycle_state));

static pthread_key_t exit_key;

static void go_threaded(void) {
    if (process.threaded)
        return;
    log_open(PROCESS_FORKED);
    process.history = thread_now() + 1;
    process.threaded = true;
    if (process.steered && !process.is_bystander)
        buffer_flag(PROCESS_STEERED);
}

void thread_retire(struct thread *thread) {
    sys_discard(sampling_state(thread), sizeof(struct sampling_state));
    thread_recycle(thread);
}

static void publish_tag(struct thread *self) {
    self->steered = process.steered;
    self->is_light = process.steered && settings.file.plan.is_light;
    steer_show_hooks(self);
    ufo_hot.tag = self->steered ? 0 : self->tag;
    ufo_hot.epoch = self->steered ? NO_EPOCH : ufo_hot.time | EPOCH_BIT;
}

static void attach(struct thread *self) {
    self->system_id = (int)SYS(gettid, 0);
    shadow_stack(self)->frames[0] = (struct shadow_frame){0};
    struct hook_state state = {.time = self->time, .epoch = NO_EPOCH, .thread = self};
    state.region_shift = shadow.region_shift;
    state.regions = shadow.regions;
    thread_set_hook_state(state);
    pthread_setspecific(exit_key, self);
}

static void log_begin(struct thread *self) {
    log_simple(self, EVENT_BEGIN, 0, 0, self->key);
    publish_tag(self);
}

// The kernel unlocks the robust mutexes of a thread that ends. Their first word names the owner.
static void abandon_locks(struct thread *self) {
    for (uint32_t i = held_locks(self)->count; i--;) {
        const struct held_lock *held = &held_locks(self)->locks[i];
        const int *word = (const int *)held->address;
        if (!sys_is_readable(word) || (*word & FUTEX_TID_MASK) != self->system_id)
            continue;
        log_simple(self, EVENT_RELEASE, held->site, held->address, 0);
        log_simple(self, EVENT_UNLOCK, held->site, held->address, 0);
    }
}

// Other destructors may still run the program's code, so this one waits for the last round.
static void end_thread(void *record) {
    struct thread *self = record;
    if (++lifecycle_state(self)->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, self);
        return;
    }
    self->busy = true;
    step_flush(self);
    if (process.threaded) {
        abandon_locks(self);
        step_end_stack(self);
        log_simple(self, EVENT_END, 0, 0, 0);
    }
    log_flush(self);
    thread_detach();
    step_leave(self);
    thread_retire(self);
    steer_thread_ended();
}

static void find_stack(struct thread *self) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    self->stack_low = (uintptr_t)low;
    self->stack_high = self->stack_low + size;
}

void thread_begin(struct thread *self) {
    self->busy = true;
    attach(self);
    log_begin(self);
    find_stack(self);
    step_begin_stack(self);
    // libc reuses stacks, and what an earlier thread did there does not concern this one.
    access_forget(self, self->stack_low, self->stack_high - self->stack_low);
    thread_leave(self);
}

void thread_start_main(void) {
    enum { ASSUMED_STACK = 8 << 20, ABOVE_THIS_FRAME = 1 << 16 };
    threads_start();
    pthread_key_create(&exit_key, end_thread);
    struct thread *self = thread_new(0);
    if (!self)
        return;
    self->stack_high = (uintptr_t)__builtin_frame_address(0) + ABOVE_THIS_FRAME;
    self->stack_low = self->stack_high - ASSUMED_STACK;
    step_begin_stack(self);
    attach(self);
    publish_tag(self);
}

// Starts the log, when the first thread creates the second. The thread moves to a new slot, so that
// what it did so far counts as nobody's. Only the locks that it holds carry over.
static void begin_history(struct thread *self) {
    thread_change_slot(self);
    sys_discard(sampling_state(ufo_hot.thread)->sites_seen,
                sizeof sampling_state(ufo_hot.thread)->sites_seen);
    go_threaded();
    log_begin(self);
    for (uint32_t i = 0; i < held_locks(self)->count; i++) {
        const struct held_lock *held = &held_locks(self)->locks[i];
        log_simple(self, held->shared ? EVENT_READ_LOCK : EVENT_LOCK, held->site, held->address, 0);
    }
}

struct thread *thread_prepare_child(struct thread *self, site_id site) {
    if (!process.threaded)
        begin_history(self);
    struct thread *child =
        thread_new(hash_mix(hash_mix(0, self->key), ++lifecycle_state(self)->children));
    if (child)
        log_simple(self, EVENT_CREATE, site, 0, child->id);
    steer_thread_created();
    return child;
}

struct thread *thread_adopt(void) {
    if (!ufo_process_is_recording || ufo_hot.is_known)
        return NULL;
    ufo_hot.is_known = true; // there is only one try
    struct thread *self = thread_new(0);
    if (!self)
        return NULL;
    self->key = hash_mix(0, self->id) | 1; // it has no known creator to be named after
    // The first thread cannot be made to change its slot from here, so its past stays its own.
    go_threaded();
    buffer_count(COUNTER_FOREIGN_THREADS);
    self->busy = true;
    step_begin_stack(self);
    attach(self);
    log_begin(self);
    thread_leave(self);
    return self;
}
