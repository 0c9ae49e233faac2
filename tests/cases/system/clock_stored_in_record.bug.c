// The worker says that it has the job before it has read the name. The owner stamps the job with
// the time, by a store that libc makes, and then frees the name.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
    struct timespec touched;
    char *name;
    atomic_bool taken;
} job;

static void *work(void *unused) {
    printf("%ld\n", job.touched.tv_nsec);
    char *name = job.name;
    job.taken = 1;
#ifdef FLIP
    usleep(100000);
#endif
    puts(name); // USE
    return unused;
}

int main(void) {
    job.name = strdup("report");
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    do
        usleep(50000);
    while (!job.taken);
    clock_gettime(CLOCK_REALTIME, &job.touched);
    printf("%ld\n", job.touched.tv_nsec);
    free(job.name); // FREE
    pthread_join(worker, NULL);
}
