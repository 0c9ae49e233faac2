// Appends events to the calling thread's chunk. Callers are inside thread_enter().
#ifndef UFO_RUNTIME_LOG_H
#define UFO_RUNTIME_LOG_H

#include "runtime/core/thread.h"

// Starts a step. Call it while holding whatever the step acts on, so that times give the order.
void log_step(struct thread *self);

// Adds an event about `thread` to the current step. Returns it in place, where it may be amended
// until the thread's chunk changes; NULL if recording has stopped.
struct event *log_about(struct thread *self, uint32_t thread, const struct event *event);

static inline struct event *log_event(struct thread *self, struct event event) {
    return log_about(self, self->id, &event);
}

static inline struct event event_at(enum event_kind kind, site_id site, uint64_t address,
                                    uint64_t size, uint64_t value) {
    return (struct event){.kind = kind,
                          .offset = site_offset(site),
                          .context = site_context(site),
                          .address = address,
                          .size = size,
                          .value = value};
}

// A step of one event.
void log_simple(struct thread *self, enum event_kind kind, site_id site, uint64_t address,
                uint64_t value);

// Hands the thread's chunk to ufo.
void log_flush(struct thread *self);

uint32_t log_now(void);

// Ends recording for good, with SPOOL_LOST and these further flags. The program goes on.
void log_stop(uint32_t flags);

void log_flag(uint32_t flags);
void log_count(enum spool_counter counter);

#endif
