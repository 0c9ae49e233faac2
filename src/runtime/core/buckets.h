// The head of a hash table's list, with a lock in its lowest bit.
#ifndef UFO_RUNTIME_BUCKETS_H
#define UFO_RUNTIME_BUCKETS_H

#include "runtime/core/sys.h"

typedef _Atomic uint32_t bucket;

// Returns the list. A lock that is never let go, as after a fork, is taken over in the end.
static inline uint32_t bucket_lock(bucket *home) {
    uint32_t head;
    for (unsigned turn = 0; (head = atomic_fetch_or_explicit(home, 1, memory_order_acquire)) & 1 &&
                            turn < ABANDONED_AFTER_TURNS;
         turn++)
        sys_relax(turn);
    return head / 2;
}

static inline void bucket_unlock(bucket *home, uint32_t list) {
    atomic_store_explicit(home, list * 2, memory_order_release);
}

#endif
