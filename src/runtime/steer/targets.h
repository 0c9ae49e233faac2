// The reusable blocks that a trap is about. Nothing else can find one from an address inside it.
#ifndef UFO_RUNTIME_TARGETS_H
#define UFO_RUNTIME_TARGETS_H

#include "runtime/heap/block.h"

void targets_add(const struct block *block);
void targets_free(const struct block *block);

// Whether the block overlaps a freed target. With `claim`, that memory is then in use again.
bool targets_are_under(const struct block *block, bool claim);

// How many have been freed so far.
uint32_t targets_mark(void);

bool targets_find_live(uintptr_t address, struct block *block);
// One whose memory is still unused, or else one that was freed after the mark.
bool targets_find_freed(uintptr_t address, uint32_t mark, struct block *block);

#endif
