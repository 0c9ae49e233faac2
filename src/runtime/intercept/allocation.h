// What malloc and operator new share. Outside ufo, and once the heap's address space is used up,
// blocks come from the next allocator in line.
#ifndef UFO_RUNTIME_ALLOCATION_H
#define UFO_RUNTIME_ALLOCATION_H

#include "runtime/intercept/call.h"

// An alignment of 0 is malloc's. Sets errno on failure.
void *allocate(const struct call *call, size_t size, size_t alignment);
void deallocate(const struct call *call, void *pointer);

#endif
