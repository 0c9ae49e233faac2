// Threads that take turns by a means that ufo cannot see, and accesses that count as hot code.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_sanitize("thread"), noinline)) static
#define HOT __attribute__((noinline)) static

enum { THREADS = 3, OBJECTS = 3, WORDS = 2, WARM_UP = 20, NEW_VISITS = 2 };

static volatile int turn;
static volatile long flags[OBJECTS];
static atomic_long counts[OBJECTS];
static pthread_mutex_t mutexes[OBJECTS];
static sem_t semaphores[OBJECTS];

UNSEEN void futex(long operation, long value) {
    register long timeout __asm__("r10") = 0;
    long result = SYS_futex;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(&turn), "S"(operation), "d"(value), "r"(timeout)
                     : "rcx", "r11", "memory");
}

UNSEEN void await_turn(int wanted) {
    for (int now; (now = turn) != wanted;)
        futex(FUTEX_WAIT_PRIVATE, now);
}

// The sleep lets the runtime complete the turn's last access before another thread can disturb it.
UNSEEN void end_turn(void) {
    usleep(0);
    turn++;
    futex(FUTEX_WAKE_PRIVATE, THREADS);
}

#define cold_read(word) ((void)*(word))
#define cold_write(word, value) (*(word) = (value))
#define cold_add(word, value) atomic_fetch_add(word, value)

HOT void read_word(volatile long *word) {
    cold_read(word);
}

HOT void write_word(volatile long *word, long value) {
    cold_write(word, value);
}

HOT void hot_add(atomic_long *word, long value) {
    cold_add(word, value);
}

UNSEEN volatile long *untouched_word(void) {
    static volatile long words[1 << 12];
    static int used;
    return &words[used++];
}

// A call stack's first accesses are logged exactly too, so each one first makes those elsewhere.
#define FROM_OLD_STACK(access, word, ...)                                                          \
    for (volatile int visit = 0; visit <= NEW_VISITS; visit++)                                     \
    access(visit < NEW_VISITS ? untouched_word() : (word), ##__VA_ARGS__)
#define hot_read(word) FROM_OLD_STACK(read_word, word)
#define hot_write(word, value) FROM_OLD_STACK(write_word, word, value)

static void warm_up(void) {
    volatile long words[2];
    atomic_long count;
    for (int i = 0; i < WARM_UP; i++)
        write_word(&words[0], 0);
    for (int i = 0; i < WARM_UP; i++)
        read_word(&words[1]);
    for (int i = 0; i < WARM_UP; i++)
        hot_add(&count, 0);
}

// Plays one script in a process of its own. Each thread is given the blocks.
static void play(void *(*const parts[THREADS])(void *)) {
    if (fork()) {
        wait(NULL);
        return;
    }
    volatile long *blocks[OBJECTS];
    pthread_t threads[THREADS];
    for (int i = 0; i < OBJECTS; i++) {
        blocks[i] = calloc(WORDS, sizeof(long));
        sem_init(&semaphores[i], 0, 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, parts[i], blocks);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    _exit(0);
}
