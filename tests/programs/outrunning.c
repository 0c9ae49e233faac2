// A correct program whose many busy threads leave ufo little of the processor. Each of them takes
// ROUNDS turns at a lock of its own.
// Usage: outrunning ROUNDS
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 100 };

static pthread_barrier_t start;
static long rounds;
static atomic_long total;

static void *work(void *unused) {
    pthread_mutex_t *lock = malloc(sizeof(pthread_mutex_t));
    pthread_mutex_init(lock, NULL);
    pthread_barrier_wait(&start);
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(lock);
        pthread_mutex_unlock(lock);
    }
    total += rounds;
    free(lock);
    return unused;
}

int main(int argc, char **argv) {
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 2;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)total);
    return 0;
}
