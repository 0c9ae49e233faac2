#include "prove/recipe.h"

#include "base/error.h"
#include "report/formats.h"

// The two frees of a double free may come in either order.
bool recipe_is_met_by(const struct recipe *recipe, const struct prediction *fault) {
    return fault->happened && fault->kind == recipe->kind &&
           (fault->use.site == recipe->use ||
            (fault->has_block && fault->free.site == recipe->free) ||
            (fault->kind == FAULT_DOUBLE_FREE && fault->use.site == recipe->free));
}

static char *recipe_path(const char *trace_path, unsigned number) {
    return g_strdup_printf("%s/findings/%u.recipe", trace_path, number);
}

static char *report_path(const char *trace_path) {
    return g_build_filename(trace_path, "findings", "report.json", NULL);
}

static bool store(const char *path, const void *bytes, gssize size, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    return g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error) ||
           remedy(error, "Make room on that disk; until then, ufo replay analyses the trace anew.");
}

bool recipe_store(const char *trace_path, unsigned number, const struct recipe *recipe,
                  GError **error) {
    g_autofree char *path = recipe_path(trace_path, number);
    return store(path, recipe, sizeof *recipe, error);
}

bool recipe_store_report(const char *trace_path, const struct report *report, GError **error) {
    g_autofree char *path = report_path(trace_path), *json = report_json(report);
    return store(path, json, -1, error);
}

struct report *recipe_load_report(const char *trace_path) {
    g_autofree char *path = report_path(trace_path);
    g_autoptr(GError) error = NULL;
    struct report *report =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? report_read(path, &error) : NULL;
    if (error)
        say("warning: the stored findings are ignored, so findings are numbered as by ufo analyze: "
            "%s",
            error->message);
    return report;
}

bool recipe_load(const char *trace_path, unsigned number, struct recipe *recipe) {
    g_autofree char *path = recipe_path(trace_path, number);
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool is_whole = fread(recipe, sizeof *recipe, 1, file) == 1 && fgetc(file) == EOF;
    fclose(file);
    return is_whole && recipe->plan.magic == PLAN_MAGIC &&
           recipe->plan.order_count <= PLAN_MAX_ORDERS;
}
