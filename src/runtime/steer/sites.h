// What steering knows about each site, in a table that an access can consult at little cost. Sites
// with the same hash share an entry.
#ifndef UFO_RUNTIME_SITES_H
#define UFO_RUNTIME_SITES_H

#include "runtime/base/tools.h"
#include "trace/event.h"

enum site_mark {
    SITE_SYNCHRONISES = 1,
    SITE_REACHED = 2,    // in a light run: this process has been there
    SITE_PLANNED = 0x80, // the plan names it
};

enum { SITE_TABLE_SIZE = 1 << 17 };

extern uint8_t site_table[SITE_TABLE_SIZE];

static inline uint8_t *site_marks(site_id site) {
    return &site_table[(site_context(site) + site_offset(site)) % SITE_TABLE_SIZE];
}

// Maps the coverage that the runs of a search share, if there is one.
void sites_start(void);

// Counts a site, or a hash of anything else, as COUNTER_NEW_SITES if no run has reached it before.
void sites_reach(site_id site);

#endif
