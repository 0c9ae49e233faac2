// The streaming filter: one pass over a long trace that refutes nearly every candidate with vector
// clocks, on the assumption that each read keeps the write that it read from. Its memory grows with
// the program's live shared memory, not with the trace. A free that it cannot clear is a suspect,
// and goes on to the search.
#ifndef UFO_PREDICT_FILTER_H
#define UFO_PREDICT_FILTER_H

#include "predict/events/stream.h"

struct uncleared_free {
    site_id free_site;
    uint32_t free_time;
    uint32_t use_time; // of the earliest use that was not refuted; after the free for a stale one
};

struct filter *filter_new(uint32_t threads);
// `following` events may be read after this one, to fetch what they will need into the cache.
void filter_add(struct filter *filter, const struct event *event, size_t following);

// For a use of an address that was freed and then reused. If the use could run before the reuse, it
// could meet the freed block, which becomes a suspect.
void filter_check_gap(struct filter *filter, const struct action *free, const struct action *reuse,
                      const struct event *use);

// Frees the filter. Returns the suspects, in order of time, and counts the candidates.
GArray *filter_finish(struct filter *filter, uint64_t *candidates);

#endif
