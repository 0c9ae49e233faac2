// The steps of locking, shared by every kind of lock.
#ifndef UFO_RUNTIME_LOCK_H
#define UFO_RUNTIME_LOCK_H

#include "runtime/intercept/call.h"
#include "runtime/memory/shadow.h"

// Steers, and checks that a synchronisation object is live. Returns its cell, or NULL.
struct cell *sync_touch(const struct call *call, enum event_kind kind, const volatile void *object);

// Call before trying to take a lock, and then one of the next three.
void lock_wanted(const struct call *call, const volatile void *lock);
void lock_taken(const struct call *call, const volatile void *lock, bool shared);
void lock_busy(const struct call *call, const volatile void *lock);
void lock_failed(const struct call *call);

// Call before the real unlock, after which the lock may be freed. With `condition`, the thread
// begins to wait on that in the same step.
void lock_releasing(const struct call *call, const volatile void *lock, const void *condition);

#endif
