// The worker reaches a block through a disguised pointer, so its origin is unknown. Nothing makes
// it wait for the second allocation, unless ORDERED is defined: then it is that block's pointer.
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static volatile uintptr_t disguised;
static sem_t go;

static void *writer(void *unused) {
#ifdef ORDERED
    sem_wait(&go);
#endif
    usleep(60000);
    *(long *)~disguised = 1; // USE
    return unused;
}

int main(void) {
    sem_init(&go, 0, 0);
    long *volatile first = malloc(48); // FIRST
    disguised = ~(uintptr_t)first;
    pthread_t thread;
    pthread_create(&thread, NULL, writer, NULL);
    free(first); // FREE
    long *volatile second = malloc(48);
#ifdef ORDERED
    disguised = ~(uintptr_t)second;
#endif
    sem_post(&go);
    pthread_join(thread, NULL);
    free(second);
    return 0;
}
