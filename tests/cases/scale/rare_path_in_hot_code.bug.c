// The worker reads the settings through one hot function, under the lock and only while they exist.
// In one round it also reads them after unlocking, and its later reads of that word must not hide
// it.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { MAIN_DELAY = 40000, WORKER_DELAY = 120000 };
#else
enum { MAIN_DELAY = 80000, WORKER_DELAY = 0 };
#endif
enum { ROUNDS = 200, CARELESS_ROUND = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long *settings;

__attribute__((noinline)) static long limit_of(const volatile long *block) {
    return *block; // USE
}

static void *worker(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&lock);
        long *block = settings;
        if (block)
            limit_of(block);
        pthread_mutex_unlock(&lock);
        if (block && round == CARELESS_ROUND) {
            usleep(WORKER_DELAY);
            limit_of(block);
        }
    }
    return unused;
}

int main(void) {
    long *block = settings = calloc(1, sizeof *settings);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    usleep(MAIN_DELAY);
    pthread_mutex_lock(&lock);
    settings = NULL;
    pthread_mutex_unlock(&lock);
    free(block); // FREE
    pthread_join(thread, NULL);
    return 0;
}
