// Main fills in messages of eight words, and a worker reads each out of order and frees it.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGES = 5000, WORDS = 8 };

static sem_t sent;
static volatile long *messages[MESSAGES];

static void *worker(void *unused) {
    long sum = 0;
    for (int i = 0; i < MESSAGES; i++) {
        sem_wait(&sent);
        for (int word = 0; word < WORDS; word++)
            sum += messages[i][(word * 3 + 4) % WORDS];
        free((void *)messages[i]);
    }
    printf("%ld\n", sum / WORDS);
    return unused;
}

int main(void) {
    sem_init(&sent, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < MESSAGES; i++) {
        messages[i] = malloc(WORDS * sizeof(long));
        for (int word = 0; word < WORDS; word++)
            messages[i][word] = 1;
        sem_post(&sent);
    }
    return pthread_join(thread, NULL);
}
