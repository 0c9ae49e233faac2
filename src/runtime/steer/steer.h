// Follows a plan (trace/plan.h) in a re-run. Steering only ever delays a thread, so whatever
// happens under it can happen without it. Callers are inside thread_enter().
#ifndef UFO_RUNTIME_STEER_H
#define UFO_RUNTIME_STEER_H

#include "runtime/core/thread.h"
#include "runtime/heap/block.h"

void steer_start(void);
bool steer_is_active(void);
// Whether a fault at this site is to end the process.
bool steer_stops_at(site_id site);
// Tells ufo that the plan is for this process, once it has a second thread.
void steer_claim_process(void);
// Starts the thread that ends holds and notices deadlocks, if this is a re-run and it has none.
void steer_start_supervisor(void);
// Ends that thread with the last of the program's, which is to call exit. Not inside
// thread_enter().
void steer_thread_ended(void);
// For a forked child.
void steer_reset(void);

// False if the plan cannot hold the thread at this site.
bool steer_minds(const struct thread *self, site_id site);
// May hold the thread before it does something of this kind at this address.
void steer_before(struct thread *self, enum event_kind kind, site_id site, uintptr_t address);
// The thread has logged an event, and later, it has carried it out.
void steer_count(struct thread *self, const struct event *event);
void steer_passed(struct thread *self);

// For a block that is not fresh, which may be held up if it takes a target's place. `self` may be
// NULL.
void steer_allocated(struct thread *self, const struct block *block);
// Returns whether the block is to stay in quarantine.
bool steer_freed(const struct block *block);

// Gives a thread that was held the time to reach its use before the process ends.
void steer_before_exit(void);

#endif
