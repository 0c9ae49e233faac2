// For programs whose output has to be the same with ufo as without. Each run adds it to the file
// "output", and ends with a prediction that cannot come true, so that `ufo run` makes a re-run.
#include "cases.h"

// errno starts as something that no call here sets.
#define SHOW(call)                                                                                 \
    ({                                                                                             \
        errno = EDOM;                                                                              \
        long shown = (long)(call);                                                                 \
        printf("%s = %ld, errno %d\n", #call, shown, errno);                                       \
    })

static bool is_rerun, outlives_main;
static volatile int has_used;

static void *idle(void *unused) {
    return unused;
}

static void *use_block(void *block) {
    ++*(volatile int *)block;
    set(&has_used);
    return NULL;
}

static int compare(const struct test_case *cases, size_t count, const char *name) {
    is_rerun = access("output", F_OK) == 0;
    if (name && !freopen("output", "a", stdout))
        abort();
    run_case(cases, count, name);
    int *block = calloc(1, sizeof *block);
    pthread_t thread = start(use_block, block);
    await(&has_used);
    free(block);
    if (outlives_main)
        pthread_exit(NULL);
    return pthread_join(thread, NULL);
}

#define COMPARE(...)                                                                               \
    int main(int count, char **arguments) {                                                        \
        static const struct test_case cases[] = {__VA_ARGS__};                                     \
        return compare(cases, sizeof cases / sizeof *cases, count > 1 ? arguments[1] : NULL);      \
    }
