// Main works for a while, and then spins on a plain flag until the worker has used its block.
#include <pthread.h>
#include <stdlib.h>

enum { WORK = 200000 };

static volatile long started, progress, done;

static void *worker(void *block) {
    started = 1;
    *(volatile long *)block = 1;
    done = 1;
    return NULL;
}

int main(void) {
    void *block = malloc(sizeof(long));
    pthread_t thread;
    pthread_create(&thread, NULL, worker, block);
    while (!started)
        progress++;
    // The first round need not wait. It makes the second's code known, which alone can pass unseen.
    for (volatile int round = 0; round < 2; round++) {
        for (int i = 0; i < WORK; i++)
            progress++;
        while (done < round)
            continue;
    }
    free(block);
    return pthread_join(thread, NULL);
}
