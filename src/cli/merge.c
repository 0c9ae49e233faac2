#include "base/error.h"
#include "cli/commands.h"
#include "cli/publish.h"

int command_merge(const struct settings *settings, GError **error) {
    g_autoptr(Report) report = publish_begin(settings, error);
    if (!report)
        return EXIT_TROUBLE;
    for (char **path = settings->operands; *path; path++) {
        struct report *part = report_read(*path, error);
        if (!part)
            return EXIT_TROUBLE;
        report_merge(report, part);
    }
    struct outcome outcome;
    if (!publish_finish(report, settings, COMMAND_MERGE, stderr, &outcome, error))
        return EXIT_TROUBLE;
    if (outcome.findings)
        return EXIT_FINDING;
    return outcome.lost ? EXIT_TROUBLE : 0;
}
