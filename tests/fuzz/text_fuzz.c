// The text form of a trace, and the predictor and the reports behind it.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_parse("input", (const char *)data, size, &error);
    g_assert(!trace != !error);
    if (trace)
        fuzz_analyse(trace);
    return 0;
}
