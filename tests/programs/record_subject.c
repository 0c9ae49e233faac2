// Two threads take a lock ROUNDS times each; then the program ends in the way that HOW names.
// Usage: record_subject ROUNDS HOW
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds, total;

static inline __attribute__((always_inline)) void count(void) {
    pthread_mutex_lock(&lock); // the inlined call
    total++;
    pthread_mutex_unlock(&lock);
}

static void *work(void *unused) {
    for (long i = 0; i < rounds; i++)
        count(); // its caller
    return unused;
}

int main(int argc, char **argv) {
    const char *how = argc > 2 ? argv[2] : "";
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    if (strcmp(how, "daemon") == 0 && (daemon(1, 1) != 0 || usleep(500000) != 0))
        return 1;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
    fflush(stdout);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    while (strcmp(how, "serve") == 0 && getchar() != EOF)
        continue;
    while (strcmp(how, "hang") == 0)
        pause();
    return 0;
}
