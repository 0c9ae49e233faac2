// Chooses and locks the run of words that one logged access takes over. A hot read takes more words
// than it reads where it will probably go on to them, which saves an event for each.
#ifndef UFO_RUNTIME_RUNS_H
#define UFO_RUNTIME_RUNS_H

#include "runtime/memory/ownership.h"

// Locks the cell of a word, and those after it within the access that can share its events.
struct cell_run run_lock(struct thread *self, const struct memory_access *access, uintptr_t word);

// The same for a hot read of one word, with the words around it that the thread is to take as well.
struct cell_run run_lock_ahead(struct thread *self, const struct memory_access *access,
                               uintptr_t word);

#endif
