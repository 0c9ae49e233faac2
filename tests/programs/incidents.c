// Under another schedule, two threads deadlock on a pair of locks or, with an argument, one aborts.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static volatile int ready;

static void take_both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void *worker(void *aborts) {
    usleep(100000);
    if (!aborts)
        take_both(&second, &first);
    else if (!ready)
        abort();
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, count > 1 ? arguments : NULL);
    ready = 1;
    take_both(&first, &second);
    pthread_join(thread, NULL);
    return 0;
}
