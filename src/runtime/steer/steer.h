// Steering: in a re-run, follows a plan (trace/plan.h) by holding threads. It only ever delays a
// thread, so whatever happens under it can also happen without it.
//
// Only steer_before() and steer_life_ended() hold a thread. Unless a comment says otherwise,
// callers are inside thread_enter(), and pass a `self` only if it is steered.
#ifndef UFO_RUNTIME_STEER_H
#define UFO_RUNTIME_STEER_H

#include "runtime/steer/hold.h"

// May hold the thread before a step. Returns true if the step is about to use a reusable block that
// has been freed, or anything else whose life has ended. *freed then describes it. The shadow
// cannot always tell that.
bool steer_before(struct thread *self, const struct next_step *step, struct block *freed);

// False if neither steer_before() nor steer_after() has anything to do for an access at this site,
// which may then skip both. It needs no thread_enter().
bool steer_minds(struct thread *self, site_id site, uintptr_t address, bool write);

// In a light run, does all that an atomic operation needs if that is next to nothing, and says
// whether it has. It needs no thread_enter().
bool steer_passes_atomic(struct thread *self, site_id site, uintptr_t address);

// Tells the hooks of a light run which accesses they may let pass. Call it when the thread starts.
void steer_show_hooks(struct thread *self);

// Call this before the thread leaves the runtime, since its step may be one that others wait for.
// Most steps take effect only after that, so call it again with `has_taken_effect` once they have.
void steer_after(struct thread *self, bool has_taken_effect);

// A block that is not fresh has been allocated; or a file has been mapped, which counts as a
// mapping with no alloc_site. These two may be called in any run.
void steer_allocated(const struct block *block);
// A block of any kind has been freed. Returns whether its memory is to stay in quarantine.
bool steer_freed(struct thread *self, const struct block *block);
// A life has ended that is no block's. `is_shared` says whether another thread may have used it.
void steer_life_ended(struct thread *self, const struct block *life, bool is_shared);

// A thread has marked itself as waiting, perhaps for descriptors that only this process can make
// ready; it has stopped waiting; or it gives up the processor. These need no thread_enter().
void steer_waits(struct thread *self, bool awaits_own);
void steer_resumes(struct thread *self);
void steer_yields(struct thread *self);

// Call in the step that logs a fault, to add how long the other threads have been held.
void steer_faults(struct thread *self);

// Whether the process is to go on past a fault at this site, because the first run had it too.
bool steer_tolerates(site_id site);

// Start-up, fork and threads, in any run. steer_start() returns whether there is a plan for it.
bool steer_start(void);
void steer_after_fork(void);
void steer_thread_created(void);
// Call this one after the thread has left the runtime for good.
void steer_thread_ended(void);

#endif
