// Turns the predictor's sites and addresses into source terms.
#ifndef UFO_REPORT_DESCRIBE_H
#define UFO_REPORT_DESCRIBE_H

#include "report/model.h"

enum { FINGERPRINT_DIGITS = 16 };

// A schedule to tell, and the process whose sites it names. `steps` may be NULL.
struct telling {
    const GArray *steps;
    const struct process *process;
};

// A new finding with one use, whose status is for the caller to set.
struct finding *describe_finding(const struct evidence *evidence, struct telling schedule);

struct mishap *describe_incident(const struct process *process, const struct incident *incident,
                                 struct telling schedule);

#endif
