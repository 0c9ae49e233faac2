// Main frees a job that a worker uses, and nothing that ufo can see orders the two.
// Usage: late_use HOW [WORD...]. Each run adds a byte to the file HOW.runs.
//
// A flag that only inline assembly touches keeps the first run harmless on any machine. Later runs
// wait for that flag only briefly, so a re-run that holds the worker makes the fault happen.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 100, POOL = 3 };

struct job {
    long done;
    char name[24];
};

static const char *how;
static long run; // from 1
static int used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds;
static struct job *queue;
static volatile size_t length;

static int is(const char *word) {
    return strcmp(how, word) == 0;
}

static void announce_use(void) {
    __asm__ volatile("lock incl %0" : "+m"(used) : : "memory");
}

static void await_use(void) {
    for (int waited = 0; run == 1 || is("safe") || waited < PATIENCE_MILLISECONDS; waited++) {
        int seen = 0;
        __asm__ volatile("xchgl %0, %1" : "+r"(seen), "+m"(used) : : "memory");
        if (seen)
            return;
        usleep(1000);
    }
}

static void *work(void *argument) {
    struct job *job = argument;
    for (long i = 0; is("loops") && i < 40 + (run % 2 ? 9 : -9) * run; i++) {
        pthread_mutex_lock(&lock);
        rounds++;
        pthread_mutex_unlock(&lock);
    }
    if (is("call"))
        length = strlen(job->name); // the call
    else
        job->done = 1; // the use
    announce_use();
    return NULL;
}

// Each run's job goes to another member.
static void *join_pool(void *member) {
    if ((long)member != run % POOL)
        return NULL;
    pthread_mutex_lock(&lock);
    struct job *job = queue;
    queue = NULL;
    pthread_mutex_unlock(&lock);
    return work(job);
}

static void retire(struct job *job) {
    free(job); // the free
}

static void cancel(struct job *job) {
    free(job);
}

static void race(void (*release)(struct job *)) {
    struct job *job = queue = calloc(1, sizeof *job); // the allocation
    pthread_t threads[POOL];
    long count = is("pool") ? POOL : 1;
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, is("pool") ? join_pool : work,
                       is("pool") ? (void *)i : job);
    await_use();
    release(job);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static long count_run(void) {
    char name[64];
    snprintf(name, sizeof name, "%s.runs", how);
    int file = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    return write(file, ".", 1) == 1 ? lseek(file, 0, SEEK_CUR) : 0;
}

static void serve(void) {
    sigset_t stop;
    int number;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    puts("serving");
    fflush(stdout);
    sigwait(&stop, &number);
}

int main(int argc, char **argv) {
    char line[16] = "";
    how = argc > 1 ? argv[1] : "plain";
    run = count_run();
    printf("run %ld\n", run);
    fflush(stdout);
    if (is("input") && (!fgets(line, sizeof line, stdin) || strcmp(line, "go\n") != 0))
        return 3;
    if (is("environment") && !getenv("LATE_USE"))
        return 3;
    if (is("once") && run > 1)
        return 3;
    if (is("server"))
        serve();
    if (is("fork") && fork() != 0)
        return 0;
    race(retire);
    if (is("two"))
        race(cancel);
    return 0;
}
