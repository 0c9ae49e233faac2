// A suppression file, tried on the findings of a real run.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *path = fuzz_write("suppressions", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_new();
    bool is_loaded = report_load_suppressions(report, path, &error);
    g_assert(is_loaded == !error);
    if (is_loaded) {
        report_merge(report, report_read(STORED_REPORT, NULL));
        fuzz_publish(report);
    }
    return 0;
}
