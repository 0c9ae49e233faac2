// The worker reads a page, and in a re-run reads it only after main has unmapped it and mapped
// another in its place. A flag that ufo cannot see keeps the two apart, so neither run has a fault.
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_sanitize("thread"), noinline)) static

enum { PAGE = 4096, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };

static volatile int turn;
static bool is_rerun;

UNSEEN void await_turn(int wanted) {
    while (turn != wanted)
        usleep(1000);
}

UNSEEN void end_turn(void) {
    turn++;
}

static void *worker(void *page) {
    await_turn(is_rerun);
    long value = *(volatile long *)page;
    end_turn();
    return (void *)value;
}

int main(void) {
    is_rerun = open("has-run", O_CREAT | O_EXCL, 0600) < 0;
    void *page = mmap(NULL, PAGE, PROT_READ, FLAGS, -1, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, page);
    await_turn(!is_rerun);
    munmap(page, PAGE);
    (void)mmap(page, PAGE, PROT_READ, FLAGS | MAP_FIXED, -1, 0);
    end_turn();
    pthread_join(thread, NULL);
    return 0;
}
