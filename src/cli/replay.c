#include "prove/replay.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/inquire.h"
#include "cli/publish.h"
#include "cli/traces.h"
#include "prove/recipe.h"

enum { EXIT_NOT_REPRODUCED = 1, SOLVER_SECONDS = 10 };

static bool parse_number(const struct settings *settings, unsigned *number, GError **error) {
    const char *word = settings->operands[0] ? settings->operands[1] : NULL;
    guint64 value = 1;
    if (word && !g_ascii_string_to_unsigned(word, 10, 1, G_MAXUINT, &value, NULL))
        return fail(error, "'%s' is not the number of a finding", word) ||
               remedy(error, "Give a number from the report, as in: ufo replay ufo.trace 1");
    *number = (unsigned)value;
    return true;
}

static bool show_finding(const struct report *report, const struct trace *trace, unsigned number,
                         GError **error) {
    if (publish_stacks(report, number, stderr))
        return true;
    fail(error, "'%s' has no finding %u", trace->path, number);
    return remedy(error, "It has %u. Give a number from its report.",
                  report_count(report, STATUS_UNCONFIRMED));
}

static bool find_stored(const struct trace *trace, const char *path, unsigned number,
                        struct recipe *recipe, GError **error) {
    g_autoptr(Report) report = report_read(path, error);
    return report && show_finding(report, trace, number, error) &&
           recipe_load(trace->path, number, recipe, error);
}

static bool find_anew(const struct trace *trace, struct prove_options *proving, unsigned number,
                      struct recipe *recipe, GError **error) {
    g_autoptr(Report) report = report_new();
    proving->predict.solver_seconds = SOLVER_SECONDS;
    struct inquiry *inquiry = inquire(trace, proving, report, error);
    if (!inquiry)
        return false;
    report_number(report, true);
    bool is_found =
        show_finding(report, trace, number, error) && inquiry_recipe(inquiry, number, recipe);
    inquiry_free(inquiry);
    return is_found;
}

static int replay_finding(const struct trace *trace, const struct settings *settings,
                          unsigned number, GError **error) {
    if (!trace->command)
        return fail(error, "'%s' is a trace in text form, which names no program to run",
                    trace->path) ||
               remedy(error, "Replay the folder that ufo run or ufo record made.");
    struct prove_options proving = inquire_options(settings);
    g_autofree char *stored = recipe_report_path(trace->path);
    struct recipe recipe;
    bool has_happened;
    if (!(g_file_test(stored, G_FILE_TEST_EXISTS)
              ? find_stored(trace, stored, number, &recipe, error)
              : find_anew(trace, &proving, number, &recipe, error)) ||
        !replay(trace, &recipe, &proving, settings->gdb, &has_happened, error))
        return EXIT_TROUBLE;
    say(has_happened ? "finding %u happened again" : "finding %u did not happen this time", number);
    return has_happened ? EXIT_FINDING : EXIT_NOT_REPRODUCED;
}

int command_replay(const struct settings *settings, GError **error) {
    unsigned number = 0;
    struct trace *trace =
        parse_number(settings, &number, error) ? traces_open(settings, error) : NULL;
    if (!trace)
        return EXIT_TROUBLE;
    int status = replay_finding(trace, settings, number, error);
    trace_close(trace);
    return status;
}
