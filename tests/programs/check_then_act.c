// The worker usually finds no job, so the section in which it takes one is not in the first trace.
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int only_job, *job = &only_job;

static int *look(void) {
    pthread_mutex_lock(&lock);
    int *seen = job;
    pthread_mutex_unlock(&lock);
    return seen;
}

static void *work(void *unused) {
    usleep(200000);
    if (look())
        ++*look();
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    pthread_mutex_lock(&lock);
    job = NULL;
    pthread_mutex_unlock(&lock);
    pthread_join(worker, NULL);
}
