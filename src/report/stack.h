// Call stacks in source terms: arrays of struct place, innermost first.
#ifndef UFO_REPORT_STACK_H
#define UFO_REPORT_STACK_H

#include "trace/trace.h"

// Strings are interned, and NULL if unknown.
struct place {
    const char *function;
    const char *file;
    const char *module;
    unsigned line;
    uint32_t anchor;  // as in struct frame; not kept in JSON
    uint64_t address; // in the module; kept only where there is no line
    bool library;     // in the runtime, a system library or a system header
};

GArray *stack_new(void);
GArray *stack_at(const struct process *process, site_id site);

// The innermost frame that is the user's own, or else the innermost. All unknown for no frames.
const struct place *stack_top(const GArray *stack);

// A new string that is the same for two stacks just if they pass through the same lines of the
// user's code, wherever that is checked out.
char *stack_key(const GArray *stack);

// Adds the same to a hash, but with no line numbers where the trace has anchors.
void stack_hash(const GArray *stack, GChecksum *hash);

#endif
