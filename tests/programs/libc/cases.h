// What the programs here share. Each takes the name of a case, and with none lists the names.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_sanitize("thread"), noinline))
#define CASE(name)                                                                                 \
    { #name, name }

struct test_case {
    const char *name;
    void (*run)(void);
};

static void run_case(const struct test_case *cases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (!name)
            puts(cases[i].name);
        else if (strcmp(cases[i].name, name) == 0)
            cases[i].run();
}

static inline void unseen_futex(volatile int *word, long operation, long value) {
    register long no_limit __asm__("r10") = 0;
    long number = SYS_futex;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(word), "S"(operation), "d"(value), "r"(no_limit)
                     : "rcx", "r11", "memory");
}

// These order threads in a way that ufo cannot see, and that a re-run gives in to at once.
UNSEEN static void set(volatile int *flag) {
    *flag = 1;
    unseen_futex(flag, FUTEX_WAKE_PRIVATE, 1);
}

UNSEEN static void await(volatile int *flag) {
    while (!*flag)
        unseen_futex(flag, FUTEX_WAIT_PRIVATE, 0);
}

static pthread_t start(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        abort();
    return thread;
}

static inline void make_mutex(pthread_mutex_t *mutex, int type, int robustness) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_init(mutex, &attributes);
}
