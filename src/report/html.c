// One page that needs nothing else: no script, no font and no network.
#include "base/source.h"
#include "report/coverage.h"
#include "report/formats.h"
#include "report/html_lanes.h"
#include "report/html_text.h"
#include "report/known.h"
#include "report/words.h"

enum { CONTEXT_LINES = 2 };

static const char STYLE[] = {
#include "page_css.inc"
    0};

static void put_source(GString *page, GHashTable *sources, const struct place *place) {
    if (!source_line(sources, place->file, place->line))
        return;
    html_put(page, "<pre>");
    unsigned first = place->line > CONTEXT_LINES ? place->line - CONTEXT_LINES : 1;
    for (unsigned line = first; line <= place->line + CONTEXT_LINES; line++) {
        g_autofree char *text = source_excerpt(sources, place->file, line);
        const char *tag = line == place->line ? "mark" : "span";
        if (text)
            html_put(page, "<%s><span class='soft'>%5u</span>  %s</%s>", tag, line, text, tag);
    }
    html_put(page, "</pre>");
}

static void put_stack(GString *page, const GArray *stack) {
    html_put(page, "<ol class='stack' start='0'>");
    for (guint i = 0; i < stack->len; i++) {
        const struct place *place = &g_array_index(stack, struct place, i);
        g_autofree char *whole = words_location(place, false);
        g_autofree char *brief = words_location(place, true);
        html_put(page, "<li class='%s' title='%s'>%s <span class='soft'>%s</span></li>",
                 place->library ? "library" : "", whole, place->function ?: "??", brief);
    }
    html_put(page, "</ol>");
}

// `role` is a class of the style sheet.
struct card {
    const char *role;
    const char *title;
    const struct operation *operation;
    const GArray *locks;
};

static void put_card(GString *page, GHashTable *sources, struct card card) {
    const struct operation *operation = card.operation;
    if (!operation)
        return;
    g_autofree char *thread = words_thread(operation->thread, operation->thread_name);
    html_put(page, "<div class='%s'><h3>%s by %s", card.role, card.title, thread);
    if (card.locks && card.locks->len) {
        g_autofree char *locks = words_locks(card.locks);
        html_put(page, ", holding %s", locks);
    }
    html_put(page, "</h3>");
    put_source(page, sources, stack_top(operation->stack));
    put_stack(page, operation->stack);
    html_put(page, "</div>");
}

static void put_status(GString *page, const struct use *use) {
    g_autofree char *status = words_status(use);
    html_put(page, "<span class='status %s'>%s</span>",
             use->status > STATUS_PREDICTED ? "real" : "", status);
}

static void put_other_uses(GString *page, GHashTable *sources, const struct finding *finding) {
    if (finding->uses->len == 1)
        return;
    html_put(page, "<details><summary>Other uses (%u)</summary><div class='columns'>",
             finding->uses->len - 1);
    for (guint i = 1; i < finding->uses->len; i++) {
        const struct use *use = finding->uses->pdata[i];
        g_autofree char *access = words_access(use);
        g_autofree char *status = words_status(use);
        g_autofree char *title = g_strdup_printf("%s (%s)", access, status);
        put_card(page, sources, (struct card){"use", title, &use->operation, NULL});
    }
    html_put(page, "</div></details>");
}

static void put_creations(GString *page, GHashTable *sources, const struct scene *scene) {
    g_autoptr(GString) cards = g_string_new(NULL);
    foreach(struct thread, thread, scene->threads) {
        g_autofree char *name = words_thread(thread->number, thread->name);
        g_autofree char *title = g_strconcat(name, " created", NULL);
        put_card(cards, sources, (struct card){"", title, thread->creation, NULL});
    }
    if (cards->len)
        g_string_append_printf(page,
                               "<details><summary>Where the threads were created</summary>"
                               "<div class='columns'>%s</div></details>",
                               cards->str);
}

static void put_command(GString *page, const char *label, const char *command) {
    if (command)
        html_put(page, "<p class='command'>%s: <code>%s</code></p>", label, command);
}

static void put_finding(GString *page, const struct report *report, const struct finding *finding) {
    const struct scene *scene = finding->scene;
    const struct use *use = finding_use(finding);
    g_autofree char *sentence = words_finding(finding);
    html_put(page, "<section class='finding' id='finding-%u'><h2>%u. %s ", finding->number,
             finding->number, KIND_NAMES[finding->kind]);
    put_status(page, use);
    html_put(page, "</h2><p>%s.</p>", sentence);
    html_put_orders(page, scene);

    g_autofree char *access = words_access(use);
    g_autofree char *block = scene->alloc ? words_block(scene->alloc) : NULL;
    html_put(page, "<div class='columns'>");
    put_card(page, report->sources, (struct card){"alloc", block, scene->alloc, NULL});
    put_card(page, report->sources, (struct card){"free", "Freed", scene->free, scene->free_locks});
    put_card(page, report->sources,
             (struct card){"use", access, &use->operation, scene->use_locks});
    html_put(page, "</div>");

    g_autofree char *alone = words_check_alone(report, scene);
    g_autofree char *suppression = known_suppression(finding);
    put_command(page, "To replay it", finding_is_unconfirmed(finding) ? NULL : finding->replay);
    put_command(page, "To check this alone", alone);
    put_command(page, "To suppress it", suppression);
    put_other_uses(page, report->sources, finding);
    put_creations(page, report->sources, scene);
    html_put(page, "<p class='soft'>Fingerprint %s &middot; <a href='#top'>top</a></p></section>",
             finding->fingerprint);
}

static void put_mishap(GString *page, const struct report *report, const struct mishap *mishap) {
    g_autofree char *sentence = words_mishap(mishap);
    html_put(page, "<section><h2>Incident under another schedule</h2><p>%s.</p>", sentence);
    html_put_orders(page, mishap->scene);
    html_put(page, "<div class='columns'>");
    foreach(struct operation, thread, mishap->threads) put_card(
        page, report->sources, (struct card){"", mishap->signal ? "Crash" : "Wait", thread, NULL});
    html_put(page, "</div></section>");
}

static void put_index_cell(GString *page, const struct operation *operation) {
    const struct place *place = operation ? stack_top(operation->stack) : &(struct place){0};
    g_autofree char *location = words_location(place, true);
    html_put(page, "<td>%s <span class='soft'>%s</span></td>", place->function ?: "", location);
}

static void put_index(GString *page, const struct report *report) {
    html_put(page, "<nav class='index'><table><tr><th>#</th><th>Kind</th><th>Status</th>"
                   "<th>Used in</th><th>Freed in</th></tr>");
    foreach(struct finding, finding, report->findings) {
        html_put(page, "<tr><td>%u</td><td><a href='#finding-%u'>%s</a></td><td>", finding->number,
                 finding->number, KIND_NAMES[finding->kind]);
        put_status(page, finding_use(finding));
        html_put(page, "</td>");
        put_index_cell(page, &finding_use(finding)->operation);
        put_index_cell(page, finding->scene->free);
        html_put(page, "</tr>");
    }
    html_put(page, "</table></nav>");
}

static void put_head(GString *page, const struct report *report) {
    g_autofree char *verdict = coverage_verdict(report);
    g_autofree char *summary = coverage_summary(report);
    g_autoptr(GPtrArray) warnings = coverage_warnings(report);
    g_autoptr(GPtrArray) notes = coverage_notes(report);
    html_put(page,
             "<!DOCTYPE html><html lang='en'><head><meta charset='utf-8'>"
             "<meta name='viewport' content='width=device-width, initial-scale=1'>"
             "<meta http-equiv='Content-Security-Policy' "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\"><title>ufo: %s</title>",
             verdict);
    g_string_append_printf(page, "\n<style>\n%s</style></head>\n", STYLE);
    html_put(page, "<body><h1 id='top'>ufo: %s</h1><p class='soft'>%s</p>", verdict, summary);
    foreach(char, note, notes) html_put(page, "<p class='soft'>%s</p>", note);
    foreach(char, warning, warnings) html_put(page, "<p class='warning'>%s</p>", warning);
}

char *report_html(const struct report *report) {
    GString *page = g_string_new(NULL);
    put_head(page, report);
    if (report->findings->len > 1)
        put_index(page, report);
    foreach(struct finding, finding, report->findings) {
        g_string_append_c(page, '\n');
        put_finding(page, report, finding);
    }
    foreach(struct mishap, mishap, report->mishaps) put_mishap(page, report, mishap);
    g_string_append(page, "</body></html>\n");
    return g_string_free(page, FALSE);
}
