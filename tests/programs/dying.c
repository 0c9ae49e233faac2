// A correct program, in which producers hand blocks to consumers that free them. After STEPS
// hand-overs it ends abruptly in the way that HOW names, or else returns.
// Usage: dying STEPS HOW
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long *mailbox;
static long steps, total;
static const char *how;

static void die(void) {
    if (strcmp(how, "_exit") == 0)
        _exit(9);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "segv") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
}

static void *trade(void *unused) {
    for (long left = 1; left > 0;) {
        long *given = malloc(sizeof *given);
        *given = 1;
        pthread_mutex_lock(&lock);
        long *taken = mailbox;
        mailbox = given;
        left = --steps;
        total += left >= 0 && (!taken || *taken);
        pthread_mutex_unlock(&lock);
        if (left == 0)
            die();
        free(taken);
    }
    return unused;
}

int main(int argc, char **argv) {
    steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    how = argc > 2 ? argv[2] : "";
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, trade, NULL) != 0)
            return 2;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
    return 0;
}
