// Hands a byte to main by a call whose order is not modelled.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

static int ends[2];

static void *send_byte(void *byte) {
    return vmsplice(ends[1], &(struct iovec){byte, 1}, 1, 0) == 1 ? byte : NULL;
}

int main(void) {
    char byte = 1;
    pthread_t thread;
    if (pipe(ends) != 0 || pthread_create(&thread, NULL, send_byte, &byte) != 0)
        return 1;
    return read(ends[0], &(char){0}, 1) != 1 || pthread_join(thread, NULL) != 0;
}
