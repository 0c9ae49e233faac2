// Safe: the worker frees the session only when it is cancelled, and main cancels it after its own
// last use.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *worker(void *session) {
    pthread_cleanup_push(free, session);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    volatile int *session = calloc(1, sizeof *session);

    pthread_t thread;
    pthread_create(&thread, NULL, worker, (void *)session);
    ++*session;
    pthread_cancel(thread);
    return pthread_join(thread, NULL);
}
