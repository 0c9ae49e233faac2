// The blocks that the program's own allocator or pools have placed, by their start. They have no
// room for a header. A freed block stays on record until another starts at its address.
#ifndef UFO_RUNTIME_LEDGER_H
#define UFO_RUNTIME_LEDGER_H

#include "runtime/heap/block.h"

// False if there is no room.
bool ledger_add(const struct block *block);

// False if none of this kind is on record. With a `free_site`, a live one is marked as freed, and
// *block shows it as it was.
bool ledger_find(uintptr_t start, enum block_kind kind, site_id free_site, uint32_t free_thread,
                 struct block *block);

#endif
