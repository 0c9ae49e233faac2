// The lives of blocks whose addresses come round again: those of the program's own allocator under
// --heap reuse, the pieces of its pools, and anonymous mappings. `self` is NULL for a thread that
// is not being recorded.
#ifndef UFO_RUNTIME_REUSED_H
#define UFO_RUNTIME_REUSED_H

#include "runtime/heap/block.h"

// Call once the memory has been had.
void reused_begin(struct thread *self, enum block_kind kind, site_id site, uintptr_t code,
                  uintptr_t start, size_t size);

// Call before the memory is given back. False if it is to be kept: it has been freed before, or a
// re-run holds it in quarantine. A start that is not on record is let through.
bool reused_end(struct thread *self, enum block_kind kind, site_id site, uintptr_t code,
                uintptr_t start);

// The same for a range, in which each part of an anonymous mapping is a block.
bool reused_unmap(struct thread *self, site_id site, uintptr_t start, size_t size);

bool reused_is_mapped(uintptr_t address);

// Whether the allocator's freed memory may be marked, so that a use of it is reported on the spot.
void reused_start(bool marks_freed);

#endif
