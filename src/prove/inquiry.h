// What confirming and exploring share: the runs so far, and the leads that came from them.
#ifndef UFO_PROVE_INQUIRY_H
#define UFO_PROVE_INQUIRY_H

#include "prove/course.h"
#include "prove/run.h"

// One use of a finding.
struct clue {
    struct evidence evidence;
    const struct run *run; // in which it happened, or from which it was predicted
    enum status status;
    struct plan plan;     // that made it happen, or that should
    struct intent intent; // of that plan
};

// All the clues to one finding.
struct lead {
    GPtrArray *clues;
    bool is_proved;
    unsigned attempts;
    enum reason reason;
};

struct inquiry {
    const struct prove_options *options;
    struct report *report;
    struct run first;
    GPtrArray *runs;          // the later ones
    GPtrArray *leads;         // in order of discovery
    GHashTable *fingerprints; // -> struct lead
    GPtrArray *known;         // of struct clue: suppressed, or in the baseline
    GHashTable *own_crashes;  // fingerprints of null dereferences that are the program's own affair
    GHashTable *elusive;      // keys of processes that had other arguments in a re-run
    unsigned confirming_runs;
    bool is_interrupted;
};

// Runs the command again, after --reset. With `predict`, the run is analysed in full.
struct run *inquiry_rerun(struct inquiry *inquiry, const struct plan *plan,
                          const struct predict_options *predict, GError **error);

// Files a run's faults, incidents and predictions. Returns whether anything went wrong in it.
bool inquiry_absorb(struct inquiry *inquiry, const struct run *run, struct intent intent);

// Adds the orders of the plan that led to a run, so that another run goes the same way first.
void inquiry_inherit(struct plan *plan, const struct run *run);

bool confirm_leads(struct inquiry *inquiry, GError **error);
bool explore(struct inquiry *inquiry, GError **error);

#endif
