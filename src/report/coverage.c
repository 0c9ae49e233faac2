#include "report/coverage.h"

#include "report/describe.h"
#include "report/known.h"
#include "report/tests.h"
#include "report/words.h"

#include <inttypes.h>

const struct blind_spot BLIND_SPOT[] = {
    {PROCESS_LOST, "lost_events",
     "events were lost: recording stopped early, and the rest of the run was not checked"},
    {PROCESS_CHILD_LOST, "unrecorded_child", "a forked process could not be recorded at all"},
    {PROCESS_DENIED, "denied",
     "a process could reach neither the trace folder nor ufo, because it was sandboxed or had no "
     "descriptor free"},
    {PROCESS_OWN_ALLOCATOR, "own_allocator",
     "the program calls jemalloc, mimalloc or tcmalloc by prefixed names, and those blocks were "
     "not "
     "checked; build it with the system's allocator"},
    {PROCESS_NO_MEMORY, "out_of_memory",
     "the recorder ran out of address space; raise the limit of 'ulimit -v'"},
    {PROCESS_HEAP_HIDDEN, "heap_hidden",
     "another allocator hid the heap, so its blocks were not checked; link without it"},
    {PROCESS_THREADS_HIDDEN, "threads_hidden",
     "pthread_create did not reach ufo, so the order of threads is unknown; link dynamically"},
};

const struct counter_name COUNTER_NAMES[] = {
#define COUNTER(name, key, meaning) {key, meaning},
#include "trace/counters.def"
#undef COUNTER
};

static void add_sorted(GPtrArray *names, const char *interned) {
    guint at = 0;
    foreach (const char, name, names) {
        if (name == interned)
            return;
        at += strcmp(name, interned) < 0;
    }
    g_ptr_array_insert(names, (int)at, (char *)interned);
}

static void count_process(struct coverage *coverage, const struct process *process) {
    coverage->processes++;
    coverage->threads += MAX(process->threads, 1);
    coverage->most_threads = MAX(coverage->most_threads, process->threads);
    coverage->events += process->events;
    coverage->flags |= process->flags;
    for (int i = 0; i < COUNTERS; i++)
        coverage->counters[i] += process->counters[i];
    for (guint i = 0; process->modules && i < process->modules->len; i++) {
        const struct module *module = &g_array_index(process->modules, struct module, i);
        if (!(module->flags & (MODULE_INSTRUMENTED | MODULE_RUNTIME | MODULE_SYSTEM)))
            add_sorted(coverage->uninstrumented, intern(module->path));
    }
}

// A trace in the text form has no process ids, so its identity comes from its first events. An
// error is ignored here, because the analysis reads the same events and reports it.
static void hash_first_events(const struct process *process, GChecksum *hash) {
    struct cursor *cursor = cursor_open(process);
    const struct event *events;
    g_autoptr(GError) error = NULL;
    size_t count = cursor_next(cursor, &events, &error);
    if (count)
        g_checksum_update(hash, (const guchar *)events, (gssize)(count * sizeof *events));
    cursor_close(cursor);
}

void report_add_trace(struct report *report, const struct trace *trace) {
    struct coverage *coverage = coverage_new();
    coverage->trace = intern(trace->path);
    coverage->finished = trace->finished;
    coverage->was_stopped = trace->was_stopped;
    for (char **word = trace->command; word && *word; word++)
        g_ptr_array_add(coverage->command, (char *)intern(*word));
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    foreach (struct process, process, trace->processes) {
        count_process(coverage, process);
        uint64_t marks[] = {process->pid, process->key, process->events, process->threads};
        g_checksum_update(hash, (const guchar *)marks, sizeof marks);
        if (!process->pid)
            hash_first_events(process, hash);
    }
    coverage->identity = intern_taken(g_strndup(g_checksum_get_string(hash), FINGERPRINT_DIGITS));
    g_ptr_array_add(report->coverage, coverage);
    report_set_shard(report, 1, 1);
}

void report_set_shard(struct report *report, unsigned shard, unsigned shards) {
    struct coverage *coverage = report->coverage->pdata[report->coverage->len - 1];
    coverage->shards = shards;
    g_array_set_size(coverage->shards_done, 0);
    g_array_append_val(coverage->shards_done, shard);
}

void report_set_search_shard(struct report *report, unsigned shard, unsigned shards,
                             const char *identity) {
    report_set_shard(report, shard, shards);
    struct coverage *coverage = report->coverage->pdata[report->coverage->len - 1];
    coverage->identity = intern(identity);
}

bool coverage_is_whole(const struct coverage *coverage) {
    return coverage->shards_done->len == coverage->shards;
}

// Returns whether the shard is new.
static bool add_shard(struct coverage *coverage, unsigned shard) {
    GArray *done = coverage->shards_done;
    guint at = 0;
    while (at < done->len && g_array_index(done, unsigned, at) < shard)
        at++;
    if (at < done->len && g_array_index(done, unsigned, at) == shard)
        return false;
    g_array_insert_val(done, at, shard);
    return true;
}

// Returns whether `other` did work that `known` did not. If the two split the work into different
// numbers of shards, their shards cannot be combined, and `other` counts only if it is complete.
static bool merge_shards(struct coverage *known, const struct coverage *other) {
    if (known->shards != other->shards) {
        if (coverage_is_whole(known) || !coverage_is_whole(other))
            return !coverage_is_whole(known);
        known->shards = other->shards;
        g_array_set_size(known->shards_done, 0);
    }
    bool more = false;
    for (guint i = 0; i < other->shards_done->len; i++)
        more |= add_shard(known, g_array_index(other->shards_done, unsigned, i));
    return more;
}

static struct coverage *find_trace(const struct report *report, const char *identity) {
    foreach (struct coverage, coverage, report->coverage)
        if (coverage->identity == identity)
            return coverage;
    return NULL;
}

void coverage_merge(struct report *report, struct report *other) {
    bool new_trace = false, new_shard = false;
    while (other->coverage->len) {
        struct coverage *coverage = g_ptr_array_steal_index(other->coverage, 0);
        struct coverage *known = find_trace(report, coverage->identity);
        if (known) {
            new_shard |= merge_shards(known, coverage);
            known->flags |= coverage->flags;
            known->finished &= coverage->finished;
            coverage_free(coverage);
        } else {
            new_trace = true;
            g_ptr_array_add(report->coverage, coverage);
        }
    }
    struct report_stats *sum = &report->stats;
    const struct report_stats *added = &other->stats;
    bool exhausted = added->exhausted && (sum->exhausted || !report->merged);
    bool has_new_runs = new_trace || (new_shard && added->explored);
    uint64_t runs = has_new_runs ? sum->runs + added->runs : MAX(sum->runs, added->runs);
    // The same work can be in two reports, and is then counted once.
#define COUNT_STAT(name)                                                                           \
    sum->name = new_trace || new_shard ? sum->name + added->name : MAX(sum->name, added->name);
#define FLAG_STAT(name) sum->name |= added->name;
#include "report/stats.def"
    sum->runs = runs; // the shards of an analysis share its runs
    sum->exhausted = exhausted;
}

static struct coverage *total_of(const struct report *report) {
    struct coverage *total = coverage_new();
    total->finished = true;
    foreach (struct coverage, coverage, report->coverage) {
        total->processes += coverage->processes;
        total->threads += coverage->threads;
        total->most_threads = MAX(total->most_threads, coverage->most_threads);
        total->events += coverage->events;
        total->flags |= coverage->flags;
        total->finished &= coverage->finished;
        total->was_stopped |= coverage->was_stopped;
        for (int i = 0; i < COUNTERS; i++)
            total->counters[i] += coverage->counters[i];
        foreach (const char, path, coverage->uninstrumented)
            add_sorted(total->uninstrumented, path);
    }
    return total;
}

typedef struct coverage Coverage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

uint64_t coverage_events(const struct report *report) {
    g_autoptr(Coverage) total = total_of(report);
    return total->events;
}

bool report_lost_events(const struct report *report) {
    g_autoptr(Coverage) total = total_of(report);
    return total->flags & PROCESS_INCOMPLETE || !total->finished;
}

#define ADD(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

GPtrArray *coverage_warnings(const struct report *report) {
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Coverage) total = total_of(report);
    if (!total->processes && !total->events)
        ADD(warnings, "nothing was recorded; build the program with ufo-cc or ufo-c++");
    else if (total->processes && total->most_threads <= 1)
        ADD(warnings, "only one thread ran%s, so there was no other schedule to check",
            total->processes > 1 ? " in each process" : "");
    foreach (const char, crash, report->crashes)
        ADD(warnings, "a crash in the first run, with no thread delayed: %s", crash);
    for (int i = 0; i < BLIND_SPOTS; i++)
        if (total->flags & BLIND_SPOT[i].flag)
            ADD(warnings, "%s", BLIND_SPOT[i].warning);
    if (!total->finished)
        ADD(warnings, "recording was cut short, so the end of the run may be missing");
    if (total->was_stopped)
        ADD(warnings, "the command was stopped before it ended, by --duration or a signal, so "
                      "only what it did until then was checked");
    if (report->stats.interrupted)
        ADD(warnings, "interrupted: ufo stopped early, and the report has what was known by then");
    if (report->stats.saw_no_free)
        ADD(warnings, "threads ran, but no free was seen; if the program has an allocator of its "
                      "own, build it with the system's");
    for (int i = 0; i < COUNTERS; i++)
        if (total->counters[i] && COUNTER_NAMES[i].meaning)
            ADD(warnings, "%s: %" PRIu64, COUNTER_NAMES[i].meaning, total->counters[i]);
    foreach (struct coverage, coverage, report->coverage)
        if (!coverage_is_whole(coverage))
            ADD(warnings, "this covers only %u of the %u shards of %s; 'ufo merge' joins them all",
                coverage->shards_done->len, coverage->shards, coverage->trace ?: "the trace");
    if (report->stats.undecided)
        ADD(warnings,
            "%" PRIu64 " of " COUNT_FORMAT " undecided, neither predicted nor ruled out; "
            "if the solver ran out of time, --solver-timeout SECONDS gives it more",
            report->stats.undecided, COUNT(report->stats.candidates, "candidate", "candidates"));
    if (report->stats.faults_unsteered)
        ADD(warnings,
            "the search stopped, because the command faults when it is merely run again; if "
            "it changes files that it reads, --reset COMMAND restores them");
    else if (report->stats.differs_unsteered)
        ADD(warnings,
            "the command ends otherwise when it is merely run again, so the search may have "
            "missed its work; if it changes files that it reads, --reset COMMAND restores them");
    tests_warn(report, warnings);
    return warnings;
}

GPtrArray *coverage_notes(const struct report *report) {
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    uint64_t suppressed = known_count(report, COVER_SUPPRESSION);
    uint64_t baselined = known_count(report, COVER_BASELINE);
    if (suppressed)
        ADD(notes, "left out: " COUNT_FORMAT,
            COUNT(suppressed, "suppressed finding", "suppressed findings"));
    if (baselined)
        ADD(notes, "left out: " COUNT_FORMAT " in the baseline",
            COUNT(baselined, "finding", "findings"));
    if (report->stats.unknown_origins)
        ADD(notes, "for " COUNT_FORMAT " of reused memory, the pointer's origin is unknown",
            COUNT(report->stats.unknown_origins, "use", "uses"));
    if (report->stats.failed_under_delay)
        ADD(notes,
            "the command failed in " COUNT_FORMAT " in which threads were delayed, which "
            "leaves the exit status alone",
            COUNT(report->stats.failed_under_delay, "run", "runs"));
    if (report->stats.unrepeated)
        ADD(notes, COUNT_FORMAT " met after skipping time did not recur on the real clock",
            COUNT(report->stats.unrepeated, "fault", "faults"));
    if (report->stats.exhausted)
        ADD(notes, "the search stopped early: nothing was left to try");
    tests_note(report, notes);
    return notes;
}

char *coverage_verdict(const struct report *report) {
    uint64_t findings = report_count(report, STATUS_PREDICTED);
    uint64_t unconfirmed = report->findings->len - findings;
    GString *verdict = g_string_new(NULL);
    if (findings)
        g_string_printf(verdict, COUNT_FORMAT, COUNT(findings, "finding", "findings"));
    else if (report->crashes->len)
        g_string_assign(verdict, "the first run crashed, so the rest of it was not checked");
    else if (!coverage_events(report))
        g_string_assign(verdict, "nothing was checked");
    else
        g_string_printf(verdict, "no %sfindings in what was checked",
                        g_hash_table_size(report->left_out) ? "new " : "");
    if (unconfirmed)
        g_string_append_printf(
            verdict, "; " COUNT_FORMAT,
            COUNT(unconfirmed, "unconfirmed prediction", "unconfirmed predictions"));
    if (report->incidents->len)
        g_string_append_printf(verdict, "; " COUNT_FORMAT,
                               COUNT(report->incidents->len, "incident", "incidents"));
    return g_string_free(verdict, FALSE);
}

// What ended the re-runs, as the subject of a sentence, and how to get past it.
struct limit {
    const char *name, *advice;
};

static struct limit limit_met(const struct report_stats *stats) {
    if (stats->interrupted)
        return (struct limit){"a signal", ""};
    if (stats->failed_fast)
        return (struct limit){"--fail-fast", ""};
    if (stats->faults_unsteered)
        return (struct limit){"a fault that needs no steering", "; see --reset COMMAND"};
    if (stats->at_max_reruns && stats->untried)
        return (struct limit){"--max-reruns", "; without it, each gets its re-runs"};
    return (struct limit){"the budget", "; --budget TIME gives more"};
}

char *coverage_search(const struct report *report) {
    const struct report_stats *stats = &report->stats;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    struct limit limit = limit_met(stats);
    uint64_t left = stats->suspects_left + stats->cut_off;
    bool has_searched = stats->explored && !stats->exhausted;
    if (has_searched)
        ADD(parts,
            "searched " COUNT_FORMAT ": " COUNT_FORMAT " tried, %" PRIu64 " left; " COUNT_FORMAT
            " checked",
            COUNT(stats->runs, "run", "runs"), COUNT(stats->suspects_tried, "suspect", "suspects"),
            left, COUNT(stats->frees_checked, "free", "frees"));
    if (stats->untried)
        ADD(parts, "%s left " COUNT_FORMAT " untried, in whole or in part%s", limit.name,
            COUNT(stats->untried, "prediction or undecided candidate",
                  "predictions or undecided candidates"),
            limit.advice);
    else if (has_searched ? stats->cut_off : left)
        ADD(parts, "%s left " COUNT_FORMAT " untried%s", limit.name,
            COUNT(has_searched ? stats->cut_off : left, "suspect", "suspects"), limit.advice);
    if (stats->at_max_delay)
        ADD(parts, "--max-delay cut a hold short for " COUNT_FORMAT,
            COUNT(stats->at_max_delay, "unconfirmed prediction", "unconfirmed predictions"));
    g_ptr_array_add(parts, NULL);
    return parts->len > 1 ? g_strjoinv("; ", (char **)parts->pdata) : NULL;
}

char *coverage_summary(const struct report *report) {
    g_autoptr(Coverage) total = total_of(report);
    GString *line = g_string_new("checked ");
    if (total->processes) // a report that was read may not say
        g_string_append_printf(line, COUNT_FORMAT ", " COUNT_FORMAT ", ",
                               COUNT(total->processes, "process", "processes"),
                               COUNT(total->threads, "thread", "threads"));
    g_string_append_printf(line, COUNT_FORMAT, COUNT(total->events, "event", "events"));
    if (report->stats.runs > 1)
        g_string_append_printf(line, ", in %" PRIu64 " runs", report->stats.runs);
    const char *separator = "; not checked, being uninstrumented: ";
    foreach (const char, path, total->uninstrumented) {
        g_autofree char *name = g_path_get_basename(path);
        g_string_append_printf(line, "%s%s", separator, name);
        separator = ", ";
    }
    return g_string_free(line, FALSE);
}
