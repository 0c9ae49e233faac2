// Two threads allocate and free 50 GB between them, with about 10 MB live. Every page is touched,
// so a heap that does not give dead pages back runs out of memory.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, LIVE_BLOCKS = 176, PAGE = 4096 };

static const size_t bytes_per_thread = 50000000000 / THREADS;

// From 16 bytes to 256 kB, each power of two as likely as the next: 28 kB on average.
static size_t random_size(unsigned *seed) {
    size_t least = (size_t)16 << (rand_r(seed) % 14);
    return least + (size_t)rand_r(seed) % least;
}

static void *churn(void *result) {
    size_t *blocks = result;
    unsigned seed = 1;
    char *live[LIVE_BLOCKS] = {0};
    for (size_t total = 0; total < bytes_per_thread; ++*blocks) {
        size_t size = random_size(&seed);
        volatile char *block = malloc(size);
        if (!block)
            abort();
        for (size_t offset = 0; offset < size; offset += PAGE)
            block[offset] = 1;
        int slot = rand_r(&seed) % LIVE_BLOCKS;
        free(live[slot]);
        live[slot] = (char *)block;
        total += size;
    }
    for (int slot = 0; slot < LIVE_BLOCKS; slot++)
        free(live[slot]);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    size_t blocks[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, churn, &blocks[i]))
            abort();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%zu blocks\n", blocks[i]);
    }
    return 0;
}
