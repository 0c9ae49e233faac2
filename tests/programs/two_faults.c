// One use after free happens in every run. A later one needs another schedule.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int sink;

static void *worker(void *block) {
    sink = *(int *)block; // the use
    return NULL;
}

static void careless_start(void) {
    int *volatile early = calloc(1, sizeof *early);
    free(early);
    sink = *early;
}

int main(void) {
    careless_start();
    int *block = calloc(1, sizeof *block); // the allocation
    pthread_t thread;
    pthread_create(&thread, NULL, worker, block);
    usleep(200000);
    free(block); // the free
    pthread_join(thread, NULL);
    return 0;
}
