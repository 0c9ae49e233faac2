#include "base/error.h"
#include "cli/commands.h"
#include "cli/traces.h"

int command_dump(const struct settings *settings, GError **error) {
    struct trace *trace = traces_open(settings, error);
    bool dumped = trace && trace_dump(trace, stdout, error);
    trace_close(trace);
    return dumped ? 0 : EXIT_TROUBLE;
}
