// A worker reports that it is done one round early, and main has not looked before then. So the
// flag has one write and one read, and only that write can tell a re-run which round to hold.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 1000 };

static atomic_bool done;
static volatile int rounds = ROUNDS;

static void *work(void *argument) {
    volatile long *total = argument;
    for (int round = 1; round <= rounds; round++) {
        *total = round; // USE
        if (round == rounds - 1) {
            done = 1;
#ifdef FLIP
            usleep(100000);
#endif
        }
    }
    return NULL;
}

int main(void) {
    long *total = malloc(sizeof *total);
    pthread_t worker;
    pthread_create(&worker, NULL, work, total);
    do
        usleep(50000);
    while (!done);
    free(total); // FREE
    pthread_join(worker, NULL);
}
