// Sampling counters, which tell cold code from hot, after LiteRace. An instruction's first few
// accesses are logged exactly, with values. After that it takes ownership of words, and is only
// summarised. Start-up, shut-down and error paths, where most lifetime bugs live, are thus recorded
// in full, at a cost that the size of the code bounds. All calls are about the calling thread.
#ifndef UFO_RUNTIME_SAMPLING_H
#define UFO_RUNTIME_SAMPLING_H

#include "runtime/core/thread.h"

enum { SAMPLING_SLOTS = 1 << 16, COLD_IN_THREAD = 16, COLD_IN_PROCESS = 128, NEW_IN_THREAD = 2 };
enum { WARM_IN_PROCESS = 2048, THREAD_COUNTERS = 1 << 14 };

struct sampling_state {
    // By instruction. One that takes another's place starts from 0, and so asks the process's.
    _Alignas(PAGE_BYTES) struct thread_counter {
        uint32_t tag : 27, count : 5;
    } counters[THREAD_COUNTERS];
    // By site. Each visit has its own table of bits, so that the last table, which is the only one
    // that the hooks read, is small enough to stay in the nearest cache.
    uint64_t sites_seen[NEW_IN_THREAD][SAMPLING_SLOTS / 64];
};

HOOK_STATE(sampling_state, SAMPLING_AT, CONTEXT_CACHE_AT)
_Static_assert(offsetof(struct sampling_state, sites_seen) == 1 << 16, "built programs read it");

bool sampling_start(void);

// Hot code may still be reached by a new path, and a later access record would overwrite that
// path's. So the first few accesses from each call stack are logged too, even to a word that the
// thread owns, unless the word is private. A site is new until it has had these.
static inline uint32_t sampling_slot(site_id site) {
    return (site_context(site) + site_offset(site)) % SAMPLING_SLOTS;
}

static inline bool sampling_is_new(site_id site) {
    uint32_t slot = sampling_slot(site);
    return !(sampling_state(ufo_hot.thread)->sites_seen[NEW_IN_THREAD - 1][slot / 64] >> slot % 64 &
             1);
}

// sampling_is_new(), which also counts one more visit.
static inline bool sampling_take_new(site_id site) {
    if (LIKELY(!sampling_is_new(site)))
        return false;
    uint32_t slot = sampling_slot(site), visits = 0;
    while (sampling_state(ufo_hot.thread)->sites_seen[visits][slot / 64] >> slot % 64 & 1)
        visits++;
    sampling_state(ufo_hot.thread)->sites_seen[visits][slot / 64] |= UINT64_C(1) << slot % 64;
    return true;
}

// The slow path of sampling_is_cold().
bool sampling_count_cold(struct thread_counter *counter, uintptr_t code);

// Whether the call that returns to `code` is still cold. Counts one more execution of it.
static inline bool sampling_is_cold(uintptr_t code) {
    uintptr_t instruction = code / OFFSET_UNIT;
    struct thread_counter *counter =
        &sampling_state(ufo_hot.thread)->counters[instruction % THREAD_COUNTERS];
    struct thread_counter unused = {.tag = instruction / THREAD_COUNTERS};
    if (UNLIKELY(counter->tag != unused.tag))
        *counter = unused;
    return UNLIKELY(counter->count < COLD_IN_THREAD) && process.threaded &&
           sampling_count_cold(counter, code);
}

// An atomic write is logged for much longer, because a re-run can only wait for a step that is in
// the log, and the write that matters is often the last of a batch. Counts one more execution.
bool sampling_is_warm(uintptr_t code);

// sampling_is_cold() while the process has one thread. It uses another counter, so that the code is
// still cold when a second thread starts.
bool sampling_is_cold_alone(uintptr_t code);

#endif
