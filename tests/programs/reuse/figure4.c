// Figure 4 of the UFO paper: three blocks overlap in turn, and a second thread writes once. With
// STALE its pointer came from the first block. With ORDERED the write comes after the third
// allocation in every schedule, so only the pointer's origin tells.
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long *volatile p4;
static sem_t go;

static void *writer(void *unused) {
#if defined(ORDERED) || !defined(STALE)
    sem_wait(&go);
#else
    usleep(60000);
#endif
    p4[4] = 1; // USE
    return unused;
}

static uintptr_t address_of(void *volatile block) {
    return (uintptr_t)block;
}

int main(void) {
    sem_init(&go, 0, 0);
    pthread_t thread;
    long *p1 = malloc(104); // FIRST
    uintptr_t first = address_of(p1);
#ifdef STALE
    p4 = p1;
#endif
    pthread_create(&thread, NULL, writer, NULL);
    free(p1); // FREE
    long *p2 = malloc(96);
    uintptr_t second = address_of(p2);
    free(p2);
    long *p3 = malloc(100);
#ifndef STALE
    p4 = p3;
#endif
    sem_post(&go);
    pthread_join(thread, NULL);
    printf("%s\n", first == second && second == address_of(p3) ? "reused" : "fresh");
    free(p3);
    return 0;
}
