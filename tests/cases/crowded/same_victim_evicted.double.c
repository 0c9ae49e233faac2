// An evictor picks its victim under the read lock and removes it under the write lock, without
// looking again. Two evictors can pick the same one.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { SECOND_DELAY = 50000, UPGRADE_DELAY = 100000 };
#else
enum { SECOND_DELAY = 90000, UPGRADE_DELAY = 0 };
#endif
enum { RENDERERS = 4, TILES = 8 };

static pthread_rwlock_t cache_lock = PTHREAD_RWLOCK_INITIALIZER;
static unsigned char *tiles[TILES];
static atomic_long hits, misses;

static void *render(void *first) {
    for (int i = 0; i < 90; i++) {
        pthread_rwlock_rdlock(&cache_lock);
        const unsigned char *tile = tiles[((long)first + i) % TILES];
        atomic_fetch_add(tile && !tile[i] ? &hits : &misses, 1);
        pthread_rwlock_unlock(&cache_lock);
        usleep(1000);
    }
    return NULL;
}

static void *evict(void *delay) {
    usleep((long)delay);
    pthread_rwlock_rdlock(&cache_lock);
    int oldest = 0;
    while (!tiles[oldest])
        oldest++;
    unsigned char *victim = tiles[oldest];
    pthread_rwlock_unlock(&cache_lock);

    usleep(UPGRADE_DELAY);
    pthread_rwlock_wrlock(&cache_lock);
    tiles[oldest] = NULL;
    pthread_rwlock_unlock(&cache_lock);
    free(victim); // FREE
    return NULL;
}

int main(void) {
    for (int i = 0; i < TILES; i++)
        tiles[i] = calloc(1, 256);
    pthread_t threads[RENDERERS + 2];
    for (long i = 0; i < RENDERERS; i++)
        pthread_create(&threads[i], NULL, render, (void *)i);
    pthread_create(&threads[RENDERERS], NULL, evict, (void *)10000L);
    pthread_create(&threads[RENDERERS + 1], NULL, evict, (void *)(long)SECOND_DELAY);
    for (int i = 0; i < RENDERERS + 2; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < TILES; i++)
        free(tiles[i]);
    return 0;
}
