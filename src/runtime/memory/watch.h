// Catches stores that no hook sees, such as a library's, when they are made under a lock: the
// words that were read under a lock are compared across each of its next sections.
#ifndef UFO_RUNTIME_WATCH_H
#define UFO_RUNTIME_WATCH_H

#include "runtime/memory/shadow.h"

// The thread has read this under its innermost lock.
void watch_add(struct thread *self, uintptr_t address, size_t size);

// These bracket an exclusive section. `object` is the lock's cell.
void watch_begin(const struct cell *object, uintptr_t lock);
void watch_end(struct thread *self, const struct cell *object, uintptr_t lock, uint32_t since);

// Call before memory that may be watched is unloaded.
void watch_forget_all(void);

#endif
