#include "report/model.h"

#include "base/source.h"

const char *const KIND_NAMES[] = {"use-after-free", "double-free", "null-dereference"};
const char *const ACCESS_NAMES[] = {"read", "write", "free"};
// What is unconfirmed is still a prediction: its reason sets it apart.
const char *const STATUS_NAMES[] = {NULL, "predicted", "confirmed", "observed"};
const char *const REASON_NAMES[] = {NULL, "blocked", "diverged", "timed out", "out of re-runs"};
const char *const ROLE_NAMES[] = {NULL, "free", "use"};
const char *const COVER_NAMES[] = {NULL, "suppression", "baseline"};

#define ARRAY_OF(release) g_ptr_array_new_with_free_func((GDestroyNotify)(release))

void operation_free(struct operation *operation) {
    if (operation)
        g_array_unref(operation->stack);
    g_free(operation);
}

void use_free(struct use *use) {
    g_array_unref(use->operation.stack);
    g_free(use);
}

static void thread_free(struct thread *thread) {
    operation_free(thread->creation);
    g_free(thread);
}

struct scene *scene_new(void) {
    struct scene *scene = g_new0(struct scene, 1);
    scene->command = g_ptr_array_new();
    scene->use_locks = g_array_new(FALSE, FALSE, sizeof(unsigned));
    scene->free_locks = g_array_new(FALSE, FALSE, sizeof(unsigned));
    scene->schedule = ARRAY_OF(g_free);
    scene->threads = ARRAY_OF(thread_free);
    return scene;
}

static void scene_free(struct scene *scene) {
    g_ptr_array_unref(scene->command);
    operation_free(scene->alloc);
    operation_free(scene->free);
    g_array_unref(scene->use_locks);
    g_array_unref(scene->free_locks);
    g_ptr_array_unref(scene->schedule);
    g_ptr_array_unref(scene->threads);
    g_free(scene);
}

const char *scene_thread_name(const struct scene *scene, uint32_t thread) {
    foreach(struct thread, known, scene->threads) if (known->number == thread) return known->name;
    return NULL;
}

struct finding *finding_new(void) {
    struct finding *finding = g_new0(struct finding, 1);
    finding->uses = ARRAY_OF(use_free);
    finding->scene = scene_new();
    return finding;
}

void finding_free(struct finding *finding) {
    g_ptr_array_unref(finding->uses);
    scene_free(finding->scene);
    g_free(finding);
}

const GArray *finding_stack(const struct finding *finding) {
    return (finding->scene->free ?: &finding_use(finding)->operation)->stack;
}

struct mishap *mishap_new(void) {
    struct mishap *mishap = g_new0(struct mishap, 1);
    mishap->threads = ARRAY_OF(operation_free);
    mishap->scene = scene_new();
    return mishap;
}

void mishap_free(struct mishap *mishap) {
    g_ptr_array_unref(mishap->threads);
    scene_free(mishap->scene);
    g_free(mishap);
}

struct coverage *coverage_new(void) {
    struct coverage *coverage = g_new0(struct coverage, 1);
    coverage->command = g_ptr_array_new();
    coverage->shards = 1;
    coverage->shards_done = g_array_new(FALSE, FALSE, sizeof(unsigned));
    coverage->uninstrumented = g_ptr_array_new();
    return coverage;
}

void coverage_free(struct coverage *coverage) {
    g_ptr_array_unref(coverage->command);
    g_array_unref(coverage->shards_done);
    g_ptr_array_unref(coverage->uninstrumented);
    g_free(coverage);
}

struct report *report_new(void) {
    struct report *report = g_new0(struct report, 1);
    report->findings = ARRAY_OF(finding_free);
    report->hidden = ARRAY_OF(finding_free);
    report->mishaps = ARRAY_OF(mishap_free);
    report->coverage = ARRAY_OF(coverage_free);
    report->left_out = g_hash_table_new(NULL, NULL);
    report->suppressions = ARRAY_OF(g_free);
    report->baseline = g_hash_table_new(NULL, NULL);
    report->sources = sources_new();
    return report;
}

void report_free(struct report *report) {
    if (!report)
        return;
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->hidden);
    g_ptr_array_unref(report->mishaps);
    g_ptr_array_unref(report->coverage);
    g_hash_table_unref(report->left_out);
    g_ptr_array_unref(report->suppressions);
    g_hash_table_unref(report->baseline);
    g_hash_table_unref(report->sources);
    g_free(report);
}

struct report_stats *report_stats(struct report *report) {
    return &report->stats;
}
