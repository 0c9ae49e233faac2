// tree NAME: does something that a process may do to itself, and then has the bug of bug.h.
#define _GNU_SOURCE
#include "bug.h"

#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#define STEP __attribute__((noinline)) static void

static char *again[] = {NULL, "plain", NULL};

static void require(bool holds) {
    if (!holds)
        abort();
}

static void reap(pid_t child) {
    int status;
    require(waitpid(child, &status, 0) == child);
}

// Only the child returns.
STEP forked(void) {
    pid_t child = fork();
    if (child == 0)
        return;
    reap(child);
    _exit(0);
}

static void *churn(void *unused) {
    for (int i = 0; i < 20000; i++)
        free(strdup("busy"));
    return unused;
}

static void start_churning(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
}

STEP forked_with_threads(void) {
    start_churning();
    forked();
}

STEP executed(void) {
    start_churning();
    execv(again[0], again);
    abort();
}

STEP run_true(void) {
    close(0);
    signal(SIGUSR1, SIG_DFL);
    execlp("true", "true", NULL);
    _exit(1);
}

STEP vforked(void) {
    start_churning();
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        run_true(); // NOLINT(clang-analyzer-unix.Vfork)
    reap(child);
}

STEP spawned(void) {
    pid_t child;
    require(posix_spawn(&child, again[0], NULL, NULL, again, environ) == 0);
    reap(child);
    exit(0);
}

// The first process stays until the daemon has ended, and with it the pipe.
STEP daemonised(void) {
    int ends[2];
    require(pipe(ends) == 0);
    if (fork() == 0) {
        require(daemon(0, 0) == 0);
        return;
    }
    close(ends[1]);
    exit((int)read(ends[0], ends, 1));
}

STEP isolated(void) {
    forked();
    closefrom(0);
    require(chdir("/") == 0);
    clearenv();
}

STEP executed_in_isolation(void) {
    isolated();
    executed();
}

static volatile sig_atomic_t ticks;
static char *volatile note;

static void tick(int number) {
    note[ticks % 64] = (char)number;
    ticks++;
}

STEP interrupted(void) {
    note = calloc(64, 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    start_churning();
    while (ticks < 50)
        free(strdup("interrupt me"));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static sigjmp_buf landing;

STEP jump(int number) {
    siglongjmp(landing, number);
}

STEP jumped(void) {
    if (!sigsetjmp(landing, 1))
        jump(1);
}

STEP jumped_from_handler(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump, .sa_flags = SA_ONSTACK}, NULL);
    if (!sigsetjmp(landing, 1))
        raise(SIGUSR1);
}

static ucontext_t outside, inside;

STEP yield(void) {
    swapcontext(&inside, &outside);
}

STEP switched(void) {
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){stack, 0, sizeof stack};
    makecontext(&inside, yield, 0);
    swapcontext(&outside, &inside);
}

static pthread_attr_t attributes;

STEP small_stack(void) {
    require(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
}

STEP plain(void) {}

#define ROW(step)                                                                                  \
    { #step, step }

static const struct {
    const char *name;
    void (*step)(void);
} steps[] = {ROW(plain),      ROW(forked),      ROW(forked_with_threads),
             ROW(executed),   ROW(vforked),     ROW(spawned),
             ROW(daemonised), ROW(isolated),    ROW(executed_in_isolation),
             ROW(jumped),     ROW(interrupted), ROW(jumped_from_handler),
             ROW(switched),   ROW(small_stack)};

int main(int count, char **arguments) {
    again[0] = arguments[0];
    pthread_attr_init(&attributes);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (count < 2)
            puts(steps[i].name);
        else if (strcmp(steps[i].name, arguments[1]) == 0)
            steps[i].step();
    if (count >= 2)
        race(use_block, &attributes);
    return 0;
}
