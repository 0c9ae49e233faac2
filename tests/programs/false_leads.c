// One bug that needs a guess, behind many pairs that look better but can never be reversed: the
// writes that set an object up, and uses that the freeing thread waits for.
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define FOUR(step, n) step(n) step(n + 1) step(n + 2) step(n + 3)
#define EACH(step) FOUR(step, 0) FOUR(step, 4) FOUR(step, 8) FOUR(step, 12)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int *volatile *parts;
static bool is_closed;

static void *use_parts(void *unused) {
    usleep(20000);
    pthread_mutex_lock(&lock);
    while (!parts)
        pthread_cond_wait(&changed, &lock);
#define USE(n) ++*parts[n];
    EACH(USE)
    parts = NULL;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

static void lend_parts(void) {
    int *volatile *made = calloc(16, sizeof *made);
#define MAKE(n) made[n] = calloc(1, sizeof(int));
    EACH(MAKE)
    pthread_mutex_lock(&lock);
    parts = made;
    pthread_cond_signal(&changed);
    while (parts)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
#define FREE(n) free(made[n]);
    EACH(FREE)
    free((void *)made);
}

static void *append(void *journal) {
    usleep(100000);
    pthread_mutex_lock(&lock);
    bool is_open = !is_closed;
    pthread_mutex_unlock(&lock);
    if (is_open)
        ++*(volatile int *)journal;
    return NULL;
}

int main(void) {
    pthread_t user, writer;
    pthread_create(&user, NULL, use_parts, NULL);
    lend_parts();
    pthread_join(user, NULL);

    int *journal = calloc(1, sizeof *journal);
    pthread_create(&writer, NULL, append, journal);
    pthread_mutex_lock(&lock);
    is_closed = true;
    pthread_mutex_unlock(&lock);
    free(journal);
    pthread_join(writer, NULL);
}
