// Takes a recorded run to its findings: predicts, confirms by steered re-runs, and explores.
#ifndef UFO_PROVE_PROVE_H
#define UFO_PROVE_PROVE_H

#include "launch/launch.h"
#include "predict/predict.h"
#include "report/report.h"

struct prove_options {
    struct predict_options predict;
    bool confirm;
    unsigned max_reruns;
    unsigned explore; // how many runs
    uint64_t seed;
    const char *reset;
    double duration;
    uint64_t max_size;
    struct launch_result first; // how the recorded run ended
};

// Adds all that it finds to the report, and borrows its arguments until it is freed. NULL if the
// trace is damaged. If a re-run cannot be made, *error is set, and what was found until then is
// kept.
struct inquiry *prove(const struct trace *trace, const struct prove_options *options,
                      struct report *report, GError **error);
void inquiry_free(struct inquiry *inquiry);

// How to make a finding of the numbered report happen. False if there is no such finding.
struct recipe;
bool inquiry_recipe(const struct inquiry *inquiry, unsigned number, struct recipe *recipe);

// Keeps the numbered report and its recipes in the trace folder, for `ufo replay`.
bool inquiry_store(const struct inquiry *inquiry, GError **error);

#endif
