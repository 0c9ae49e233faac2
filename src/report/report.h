// The findings of one or more runs, symbolised and grouped. It owns all of its data, so it outlives
// the traces that fed it.
#ifndef UFO_REPORT_REPORT_H
#define UFO_REPORT_REPORT_H

#include "predict/prediction.h"
#include "trace/trace.h"

// In order of strength.
enum status { STATUS_UNCONFIRMED, STATUS_PREDICTED, STATUS_CONFIRMED, STATUS_OBSERVED };

enum reason { REASON_NONE, REASON_BLOCKED, REASON_DIVERGED, REASON_TIMED_OUT, REASON_OUT_OF_RERUNS };

struct report_stats {
    uint64_t candidates;
    uint64_t undecided;
    uint64_t runs;
    uint64_t guesses; // tried while exploring, and not reproduced
    bool explored;    // --explore was given
    bool exhausted;   // exploring stopped because nothing was left to try
};

// A prediction, with what is needed to put it into words.
struct evidence {
    const struct process *process;
    const struct analysis *analysis;
    const struct prediction *prediction;
};

struct report *report_new(void);
void report_free(struct report *report);
struct report_stats *report_stats(struct report *report);

// Counts the first run's processes, threads and events, and notes all that went unchecked.
void report_add_trace(struct report *report, const struct trace *trace);

// Folds one use into the finding of its kind and freeing stack. A use that is there already keeps
// the stronger status. `steps` is the schedule, of struct step, with sites and threads of
// `schedule_process`; a finding shows that of its strongest use.
void report_add(struct report *report, const struct evidence *evidence, enum status status,
                enum reason reason, const GArray *steps, const struct process *schedule_process);

void report_add_incident(struct report *report, const struct process *process,
                         const struct incident *incident, const GArray *steps,
                         const struct process *schedule_process);

// The fingerprint of the finding that the evidence belongs to, as a new string.
char *report_fingerprint(const struct evidence *evidence);

// Whether a suppression or the baseline covers it, so that it is not worth a re-run.
bool report_is_known(const struct report *report, const struct evidence *evidence);

#endif
