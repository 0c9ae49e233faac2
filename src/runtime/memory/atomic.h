// Records an atomic operation that the caller performs between these two calls, while the word's
// cell is locked, so that its values and its place in the order are exact.
#ifndef UFO_RUNTIME_ATOMIC_H
#define UFO_RUNTIME_ATOMIC_H

#include "runtime/memory/transfer.h"

struct atomic_operation {
    struct thread *self; // NULL if it is not being recorded
    struct access access;
    struct run run;
    uintptr_t code;
};

// Unlike the rest of the runtime, these enter and leave it themselves. `site` is 0 for a hook's.
void atomic_begin(struct atomic_operation *operation, site_id site, uintptr_t code,
                  const volatile void *address, size_t size, bool reads, bool may_write);
void atomic_end(struct atomic_operation *operation, uint64_t before, uint64_t after, bool wrote);

#endif
