// A JSON report, as `ufo merge` and --baseline read it.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *path = fuzz_write("report.json", data, size);
    g_autoptr(GError) error = NULL;
    struct report *input = report_read(path, &error);
    g_assert(!input != !error);
    if (!input)
        return 0;
    g_autoptr(Report) merged = report_new();
    if (size % 2)
        g_assert_true(report_load_baseline(merged, path, NULL));
    report_merge(merged, input);
    report_merge(merged, report_read(path, NULL));
    report_merge(merged, report_read(STORED_REPORT, NULL));
    fuzz_publish(merged);
    return 0;
}
