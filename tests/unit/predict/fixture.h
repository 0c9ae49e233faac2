// What the predictor's tests share: traces from text or events, and the loop of a property test.
#ifndef UFO_TEST_PREDICT_FIXTURE_H
#define UFO_TEST_PREDICT_FIXTURE_H

#include "oracle.h"
#include "predict/predict.h"

#include <setjmp.h>

#include <cmocka.h>

// Long enough that a busy machine makes no candidate undecided.
static const struct predict_options PATIENT = {.solver_seconds = 600, .jobs = 1};

struct trace *parse(const char *text);
char *text_of(const GArray *events);
struct trace *trace_of(const GArray *events);

// The pairs that an analysis predicts, as oracle_pairs() gives them. Nothing may be undecided.
GHashTable *pairs_in(const struct analysis *analysis);
GHashTable *predicted_pairs(const GArray *events);
// From the search alone, with no origins, and with the steps before a time left as recorded.
GHashTable *pairs_in_scope(const GArray *events, uint32_t first_time);

// NULL, or a new message that names a pair in `some` that `all` lacks.
char *find_stray(GHashTable *some, GHashTable *all, const char *complaint);
// The same, both ways.
char *find_difference(GHashTable *predicted, GHashTable *real);

// Returns NULL, or a new message. Any choice it makes depends only on `seed` and an event's time.
typedef char *property(const GArray *events, uint32_t seed);

// Tries the property on a random run for each seed, and fails with the first counterexample,
// shrunk. UFO_TEST_SEED names another first seed.
void check_property(property *holds, unsigned runs);
void check_property_of(struct program (*write)(GRand *), property *holds, unsigned runs);

#endif
