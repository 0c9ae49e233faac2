// Waits that fail, cancellation, and the ends of threads.
#include "compared.h"

#include <semaphore.h>
#include <threads.h>

static pthread_mutex_t mutex;
static pthread_cond_t condition;
static volatile int is_ready;

static void refused_waits(void) {
    pthread_join(start(idle, NULL), NULL);
    struct timespec past = {0}, invalid = {0, -1};
    make_mutex(&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    SHOW(pthread_cond_wait(&condition, &mutex));
    SHOW(pthread_mutex_unlock(&mutex));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &invalid));
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &past));
    SHOW(pthread_cond_clockwait(&condition, &mutex, CLOCK_BOOTTIME, &past));
    SHOW(pthread_mutex_unlock(&mutex));

    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    SHOW(sem_trywait(&semaphore));
    SHOW(sem_timedwait(&semaphore, &invalid));
    SHOW(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past));
    SHOW(pthread_join(pthread_self(), NULL));
}

static void *signal_and_die(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    return unused;
}

static void dead_owner(void) {
    make_mutex(&mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(signal_and_die, NULL);
    SHOW(pthread_cond_wait(&condition, &mutex));
    SHOW(pthread_mutex_consistent(&mutex));
    SHOW(pthread_mutex_unlock(&mutex));
    SHOW(pthread_mutex_trylock(&mutex));
    pthread_join(thread, NULL);
}

static void unlock(void *unused) {
    SHOW(pthread_mutex_unlock(&mutex));
}

static void *pass_calls_then_wait(void *how) {
    static pthread_once_t once;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    pthread_cancel(pthread_self());
    pthread_mutex_lock(&mutex);
    pthread_once(&once, tzset);
    free(realloc(strdup("none of these is a cancellation point"), 1 << 20));
    pthread_detach(start(idle, NULL));
    sem_trywait(&semaphore);
    pthread_cleanup_push(unlock, NULL);
    if (how == (void *)0)
        pthread_cond_wait(&condition, &mutex);
    else if (how == (void *)1)
        sem_wait(&semaphore);
    else
        write(-1, "", 1);
    pthread_cleanup_pop(false);
    return NULL;
}

static void *spin(void *words) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    set(&is_ready);
    for (;;)
        ++*(volatile int *)words;
}

static void cancellation(void) {
    make_mutex(&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    void *result;
    for (long how = 0; how < 3; how++)
        SHOW((pthread_join(start(pass_calls_then_wait, (void *)how), &result), result));
    pthread_t thread = start(spin, calloc(1, sizeof(int)));
    await(&is_ready);
    pthread_cancel(thread);
    SHOW((pthread_join(thread, &result), result));
}

static void *show_mask(void *unused) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    SHOW(sigismember(&mask, SIGUSR1) + 2 * sigismember(&mask, SIGUSR2));
    return unused;
}

static int give_back(void *value) {
    return (int)(long)value;
}

static void attributes(void) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    pthread_join(start(show_mask, NULL), NULL);

    pthread_t thread;
    pthread_attr_t own;
    pthread_attr_init(&own);
    pthread_attr_setstacksize(&own, PTHREAD_STACK_MIN);
    sigfillset(&mask);
    pthread_attr_setsigmask_np(&own, &mask);
    pthread_create(&thread, &own, show_mask, NULL);
    pthread_join(thread, NULL);
    pthread_setattr_default_np(&own);
    pthread_join(start(show_mask, NULL), NULL);
    pthread_attr_setstacksize(&own, (size_t)1 << 60);
    SHOW(pthread_create(&thread, &own, idle, NULL));
    show_mask(NULL);

    int result;
    thrd_create(&thread, give_back, (void *)-5);
    SHOW((thrd_join(thread, &result), result));
}

// The last thread calls exit, which flushes the output.
static void main_ends_first(void) {
    outlives_main = true;
    atexit((void (*)(void))show_mask);
}

COMPARE(CASE(refused_waits), CASE(dead_owner), CASE(cancellation), CASE(attributes),
        CASE(main_ends_first))
