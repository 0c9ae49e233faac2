// The worker uses the last of its blocks after handing it over. The others are freed first, slowly.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCKS = 4 };

static long *blocks[BLOCKS];
static volatile int count = BLOCKS, is_used;
static sem_t ready;

// Keeps an ordinary run harmless, unseen by ufo.
__attribute__((no_sanitize("thread"), noinline)) static void set_used(void) {
    is_used = 1;
}

__attribute__((no_sanitize("thread"), noinline)) static void await_use(void) {
    for (int left = 300; left && !is_used; left--)
        usleep(1000);
}

static void *work(void *unused) {
    for (int i = 0; i < count; i++)
        blocks[i] = malloc(sizeof(long));
    long *last = blocks[BLOCKS - 1];
    sem_post(&ready);
    *last = 1;
    set_used();
    return unused;
}

int main(void) {
    pthread_t worker;
    sem_init(&ready, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    sem_wait(&ready);
    await_use();
    for (int i = 0; i < count; i++) {
        free(blocks[i]);
        usleep(5000);
    }
    return pthread_join(worker, NULL);
}
