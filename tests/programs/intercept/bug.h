// A use after free that an ordinary run never shows: nothing orders the use before the free.
#ifndef BUG_H
#define BUG_H

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// The free waits for the use in a way that ufo cannot see, but gives up if a re-run holds the user.
static volatile int has_used;

__attribute__((no_sanitize("thread"), noinline)) static void note_use(void) {
    has_used = 1;
}

__attribute__((no_sanitize("thread"), noinline)) static void await_use(void) {
    for (int turn = 0; turn < 300 && !has_used; turn++)
        usleep(1000);
}

static void *use_block(void *block) {
    ++*(volatile int *)block;
    note_use();
    return NULL;
}

__attribute__((noinline)) static void race(void *(*user)(void *),
                                           const pthread_attr_t *attributes) {
    void *block = calloc(1, sizeof(int));
    pthread_t thread;
    if (pthread_create(&thread, attributes, user, block) != 0)
        abort();
    await_use();
    free(block);
    pthread_join(thread, NULL);
}

#endif
