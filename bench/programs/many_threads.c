// 20,000 threads, in waves of 500 that a barrier keeps alive together. Each uses a block that the
// main thread allocates and frees, and adds to a total under one lock.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { WAVES = 40, THREADS_PER_WAVE = 500 };

struct task {
    pthread_t thread;
    long value;
};

static pthread_barrier_t all_alive;
static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void *add(void *argument) {
    const struct task *task = argument;
    pthread_barrier_wait(&all_alive);
    pthread_mutex_lock(&total_lock);
    total += task->value;
    pthread_mutex_unlock(&total_lock);
    return NULL;
}

static void run_wave(void) {
    struct task *tasks[THREADS_PER_WAVE];
    for (int i = 0; i < THREADS_PER_WAVE; i++) {
        tasks[i] = malloc(sizeof *tasks[i]);
        if (!tasks[i])
            abort();
        tasks[i]->value = i;
        if (pthread_create(&tasks[i]->thread, NULL, add, tasks[i]))
            abort();
    }
    for (int i = 0; i < THREADS_PER_WAVE; i++) {
        pthread_join(tasks[i]->thread, NULL);
        free(tasks[i]);
    }
}

int main(void) {
    pthread_barrier_init(&all_alive, NULL, THREADS_PER_WAVE);
    for (int wave = 0; wave < WAVES; wave++)
        run_wave();
    printf("%ld\n", total);
    return 0;
}
