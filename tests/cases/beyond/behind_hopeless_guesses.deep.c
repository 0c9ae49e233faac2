// Thirty pointers are published soundly, and each invites a guess that it is read too early. The
// bug is elsewhere: the owner only prints the count of finished jobs before it frees the buffer.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIVE(step, n) step((n)) step((n) + 1) step((n) + 2) step((n) + 3) step((n) + 4)
#define THIRTY(step)                                                                               \
    FIVE(step, 0) FIVE(step, 5) FIVE(step, 10) FIVE(step, 15) FIVE(step, 20) FIVE(step, 25)
#define PUBLISH(i) options[i] = &values[i];
#define ADD(i) sum += *options[i];

static int values[30], *volatile options[30];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int is_configured;
static atomic_int finished;

static void *work(void *argument) {
    int *buffer = argument, sum = 0;
    pthread_mutex_lock(&lock);
    while (!is_configured)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    THIRTY(ADD)
#ifdef FLIP
    usleep(100000);
#endif
    *buffer = sum; // USE
    finished++;
    return NULL;
}

int main(void) {
    int *buffer = malloc(sizeof *buffer);
    pthread_t worker;
    pthread_create(&worker, NULL, work, buffer);
    THIRTY(PUBLISH)
    pthread_mutex_lock(&lock);
    is_configured = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    usleep(50000);
    printf("%d finished\n", finished);
    free(buffer); // FREE
    pthread_join(worker, NULL);
}
