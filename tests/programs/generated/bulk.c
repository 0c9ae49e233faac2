// Threads take turns to read, write or map anew random ranges of one buffer, and say which. Each
// turn starts with a post, which marks it in the trace.
#include "turns.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { TURNS = 3000, SIZE = 8192, SHORT = 100, LONG = 1500 };

static char *buffer;
static int file;

static char *map(char *place) {
    int flags = MAP_PRIVATE | (place ? MAP_FIXED : 0);
    return mmap(place, SIZE, PROT_READ | PROT_WRITE, flags, file, 0);
}

UNSEEN void say(int thread, const char *what, char *start, size_t size) {
    dprintf(STDOUT_FILENO, "%d %s %p %zu\n", thread, what, (void *)start, size);
}

static void take_turn(int thread, int kind, char *start, size_t size) {
    char copy[LONG];
    sem_post(semaphores);
    if (kind == 0) {
        munmap(buffer, SIZE);
        say(thread, "map", map(buffer), SIZE);
    } else if (kind < 50) {
        say(thread, "write", memset(start, kind, size), size);
    } else if (kind < 100) {
        read_word((long *)buffer + (start - buffer) / sizeof(long));
        say(thread, "read", start, 1);
    } else {
        memcpy(copy, start, size);
        say(thread, "read", start, size);
    }
}

static void *part(void *number) {
    unsigned seed = 1;
    for (int each = 0; each < TURNS; each++) {
        int thread = rand_r(&seed) % THREADS + 1, kind = rand_r(&seed) % 300;
        size_t longest = rand_r(&seed) % 2 ? SHORT : LONG, size = rand_r(&seed) % longest + 1;
        size_t offset = rand_r(&seed) % (SIZE - size);
        if (thread != (long)number)
            continue;
        await_turn(each);
        take_turn(thread, kind, buffer + offset, size);
        end_turn();
    }
    return NULL;
}

int main(void) {
    file = fileno(tmpfile());
    if (ftruncate(file, SIZE) != 0)
        return 1;
    buffer = map(NULL);
    sem_init(semaphores, 0, 0);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, part, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
