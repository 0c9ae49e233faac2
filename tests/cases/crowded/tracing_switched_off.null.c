// An auditor asks whether tracing is on, and writes its record in a second critical section.
// Tracing may be switched off between the two. The workers check and write in one section.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { FORMAT_TIME = 120000, SWITCH_DELAY = 60000 };
#else
enum { FORMAT_TIME = 0, SWITCH_DELAY = 90000 };
#endif
enum { WORKERS = 5 };

struct sink {
    long records, bytes;
};

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sink *tracing;
static long messages;

static void *work(void *arg) {
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&log_lock);
        messages++;
        if (tracing && i % 10 == 0)
            tracing->records++;
        pthread_mutex_unlock(&log_lock);
        usleep(1000);
    }
    return arg;
}

static int is_tracing(void) {
    pthread_mutex_lock(&log_lock);
    int on = tracing != NULL;
    pthread_mutex_unlock(&log_lock);
    return on;
}

static void *audit(void *arg) {
    usleep(10000);
    if (!is_tracing())
        return arg;
    usleep(FORMAT_TIME);
    pthread_mutex_lock(&log_lock);
    tracing->bytes += 200; // USE
    pthread_mutex_unlock(&log_lock);
    return arg;
}

int main(void) {
    struct sink *sink = tracing = calloc(1, sizeof *sink);
    pthread_t threads[WORKERS + 1];
    for (int i = 0; i <= WORKERS; i++)
        pthread_create(&threads[i], NULL, i < WORKERS ? work : audit, NULL);
    usleep(SWITCH_DELAY);
    pthread_mutex_lock(&log_lock);
    tracing = NULL;
    pthread_mutex_unlock(&log_lock);
    for (int i = 0; i <= WORKERS; i++)
        pthread_join(threads[i], NULL);
    free(sink);
    return 0;
}
