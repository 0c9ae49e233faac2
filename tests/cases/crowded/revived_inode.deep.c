// The last reference is dropped before the cache's lock is taken to unlink the inode. A lookup in
// between revives an inode that is about to be freed. A later lookup just loads a new one.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { OPEN_DELAY = 50000, UNLINK_DELAY = 90000, READ_DELAY = 100000 };
#else
enum { OPEN_DELAY = 90000, UNLINK_DELAY = 0, READ_DELAY = 0 };
#endif
enum { READERS = 3, LOG_FILE = READERS };

struct inode {
    atomic_int references;
    int number;
    long size;
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static struct inode *cache[READERS + 1];
static atomic_long total;

static struct inode *get(int number) {
    pthread_mutex_lock(&cache_lock);
    if (!cache[number]) {
        cache[number] = calloc(1, sizeof(struct inode));
        cache[number]->number = number;
    }
    struct inode *inode = cache[number];
    atomic_fetch_add(&inode->references, 1);
    pthread_mutex_unlock(&cache_lock);
    return inode;
}

static void put(struct inode *inode) {
    int number = inode->number;                       // USE
    if (atomic_fetch_sub(&inode->references, 1) != 1) // USE
        return;
    if (number == LOG_FILE)
        usleep(UNLINK_DELAY);
    pthread_mutex_lock(&cache_lock);
    cache[number] = NULL;
    pthread_mutex_unlock(&cache_lock);
    free(inode); // FREE
}

static void *read_own_file(void *number) {
    for (int i = 0; i < 60; i++) {
        struct inode *inode = get((int)(long)number);
        total += inode->size;
        put(inode);
        usleep(1400);
    }
    return NULL;
}

static void *tail_log(void *arg) {
    usleep(OPEN_DELAY);
    struct inode *inode = get(LOG_FILE);
    usleep(READ_DELAY);
    total += inode->size; // USE
    put(inode);
    return arg;
}

int main(void) {
    struct inode *log = get(LOG_FILE);
    pthread_t threads[READERS + 1];
    for (long i = 0; i <= READERS; i++)
        pthread_create(&threads[i], NULL, i < READERS ? read_own_file : tail_log, (void *)i);
    usleep(10000);
    put(log);
    for (int i = 0; i <= READERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
