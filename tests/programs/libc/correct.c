// A block is used and then freed, in an order that rests on one of libc's finer points.
#include "cases.h"

static pthread_mutex_t mutex;
static pthread_cond_t condition;
static volatile int is_inside, has_tried, is_done;
static int *volatile block;

static void *try_unlock(void *unused) {
    await(&is_inside);
    pthread_mutex_unlock(&mutex);
    pthread_cond_wait(&condition, &mutex);
    set(&has_tried);
    return unused;
}

static void *free_in_section(void *unused) {
    await(&is_done);
    pthread_mutex_lock(&mutex);
    free(block);
    block = NULL;
    pthread_mutex_unlock(&mutex);
    return unused;
}

// Nothing that happens midway lets another thread into the section.
static void use_in_section(int type, void (*midway)(void)) {
    make_mutex(&mutex, type, PTHREAD_MUTEX_STALLED);
    pthread_t thread = start(free_in_section, NULL);
    pthread_mutex_lock(&mutex);
    int *seen = block;
    midway();
    if (seen)
        ++*(volatile int *)seen;
    pthread_mutex_unlock(&mutex);
    set(&is_done);
    pthread_join(thread, NULL);
}

static void let_another_try(void) {
    set(&is_inside);
    await(&has_tried);
}

static void unlock_by_another(void) {
    pthread_t thread = start(try_unlock, NULL);
    use_in_section(PTHREAD_MUTEX_ERRORCHECK, let_another_try);
    pthread_join(thread, NULL);
}

static void wait_wrongly(void) {
    pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0, 1000000000});
    pthread_cond_clockwait(&condition, &mutex, CLOCK_BOOTTIME, &(struct timespec){0});
}

static void invalid_deadline(void) {
    use_in_section(PTHREAD_MUTEX_NORMAL, wait_wrongly);
}

static void wait_at_second_level(void) {
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0});
    pthread_mutex_unlock(&mutex);
}

static void nested_wait(void) {
    use_in_section(PTHREAD_MUTEX_RECURSIVE, wait_at_second_level);
}

static void *use_and_die(void *unused) {
    pthread_mutex_lock(&mutex);
    ++*(volatile int *)block;
    set(&is_inside);
    return unused;
}

static void dead_owner(void) {
    make_mutex(&mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_t thread = start(use_and_die, NULL);
    await(&is_inside);
    if (pthread_mutex_lock(&mutex) == EOWNERDEAD)
        free(block);
    pthread_join(thread, NULL);
}

static void use_in_handler(int number) {
    ++*(volatile int *)block;
    set(&is_done);
}

static void *await_handler(void *unused) {
    await(&is_done);
    return unused;
}

// A signal may reach a thread before the thread has reached its routine.
static void signal_at_start(void) {
    signal(SIGUSR1, use_in_handler);
    for (int i = 0; i < 20; i++) {
        is_done = false;
        pthread_t thread = start(await_handler, NULL);
        pthread_kill(thread, SIGUSR1);
        pthread_join(thread, NULL);
    }
    free(block);
}

int main(int count, char **arguments) {
    static const struct test_case cases[] = {CASE(unlock_by_another), CASE(invalid_deadline),
                                             CASE(nested_wait), CASE(dead_owner),
                                             CASE(signal_at_start)};
    block = calloc(1, sizeof *block);
    run_case(cases, sizeof cases / sizeof *cases, count > 1 ? arguments[1] : NULL);
}
