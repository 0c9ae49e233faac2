// Signal actions, children, and waits that something outside the process ends.
#include "compared.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);

static sem_t *semaphore;

static void post(int number) {
    sem_post(semaphore);
}

static void old_actions(void) {
    int numbers[] = {SIGUSR1, SIGSEGV, SIGABRT, SIGKILL, 0, NSIG};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        int number = numbers[i];
        struct sigaction old = {0}, action = {.sa_handler = post, .sa_flags = SA_ONSTACK};
        SHOW(sigaction(number, &action, &old));
        SHOW(old.sa_handler == SIG_DFL && !(old.sa_flags & (SA_SIGINFO | SA_RESETHAND)));
        SHOW(sigaction(number, &old, &old) + (old.sa_handler == post));
        SHOW(signal(number, post) == SIG_DFL);
        SHOW(bsd_signal(number, post) == post);
        SHOW(ssignal(number, post) == post);
        SHOW(sigset(number, post) == post);
        SHOW(sysv_signal(number, SIG_DFL) == post);
        SHOW(signal(number, SIG_DFL) == SIG_DFL);
    }
}

static int status_of(pid_t child) {
    int status;
    waitpid(child, &status, 0);
    return status;
}

static void vfork_child_uses_memory(void) {
    static volatile int status = 3;
    pthread_join(start(idle, NULL), NULL);
    pid_t child = vfork();
    if (!child)
        _exit(++status);
    SHOW(status_of(child));
}

static void allocate(void) {
    free(malloc(1 << 20));
}

// As a library that starts before any instrumented module would.
UNSEEN static void watch_forks(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "fork_handlers_allocate") == 0)
        pthread_atfork(allocate, allocate, allocate);
}

__attribute__((section(".preinit_array"), used)) static void *const first = watch_forks;

static void fork_child(void) {
    pid_t child = fork();
    if (!child)
        _exit(5);
    SHOW(status_of(child));
}

static void fork_handlers_allocate(void) {
    fork_child();
}

static volatile int has_stream;

static void *allocate_with_stream(void *unused) {
    flockfile(stderr);
    set(&has_stream);
    usleep(20000);
    allocate();
    funlockfile(stderr);
    return unused;
}

static void *flush_all(void *unused) {
    fflush(NULL);
    return unused;
}

// fork waits for the list of streams, whose holder waits for a thread that allocates.
static void fork_during_flush(void) {
    pthread_t holder = start(allocate_with_stream, NULL);
    await(&has_stream);
    pthread_t flusher = start(flush_all, NULL);
    usleep(5000);
    fork_child();
    pthread_join(holder, NULL);
    pthread_join(flusher, NULL);
}

static volatile int has_forked;

// libc starts these two threads, and they run nothing that is instrumented.
UNSEEN static void allocate_until_forked(union sigval unused) {
    while (!has_forked)
        free(malloc(1));
}

UNSEEN static void fork_often(union sigval unused) {
    for (int i = 0; i < 100; i++) {
        if (!fork())
            _exit(!malloc(1));
        wait(NULL);
    }
    set(&has_forked);
}

static void fork_in_unrecorded_thread(void) {
    void (*const routines[])(union sigval) = {allocate_until_forked, fork_often};
    for (int i = 0; i < 2; i++) {
        timer_t timer;
        struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                                 .sigev_notify_function = routines[i]};
        SHOW(timer_create(CLOCK_MONOTONIC, &event, &timer));
        SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL));
    }
    await(&has_forked);
}

// A re-run takes a second in which no thread can run for a deadlock.
static struct timeval begin_long_wait(void) {
    pthread_join(start(idle, NULL), NULL);
    semaphore = mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    return is_rerun ? (struct timeval){1, 200000} : (struct timeval){0, 1000};
}

static void wait_for_another_process(void) {
    struct timeval length = begin_long_wait();
    sem_init(semaphore, true, 0);
    if (!fork())
        _exit(select(0, NULL, NULL, NULL, &length) + sem_post(semaphore));
    SHOW(sem_wait(semaphore));
}

static void wait_for_a_timer(void) {
    struct itimerval timer = {.it_value = begin_long_wait()};
    sem_init(semaphore, false, 0);
    signal(SIGALRM, post);
    setitimer(ITIMER_REAL, &timer, NULL);
    SHOW(sem_wait(semaphore));
}

// As in a container.
static void unshare_is_forbidden(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    SHOW(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}));
}

COMPARE(CASE(old_actions), CASE(vfork_child_uses_memory), CASE(fork_handlers_allocate),
        CASE(fork_during_flush), CASE(fork_in_unrecorded_thread), CASE(wait_for_another_process),
        CASE(wait_for_a_timer), CASE(unshare_is_forbidden))
