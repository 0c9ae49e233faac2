// Main lends a piece to a worker, round after round. With EARLY, in one round it takes the piece
// back without waiting. The pool is a FREE_LIST in a static array, a SLAB in a heap block, an ARENA
// in a mapping, or one MAPPING for each piece.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ufo.h>
#include <unistd.h>

enum { PIECES = 8, ROUNDS = 40, EARLY_ROUND = 3, PAGE = 4096 };

struct piece {
    struct piece *link;
    long payload[3];
};

#if defined(FREE_LIST)
static struct piece storage[PIECES], *spare;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int used;

static struct piece *take(void) {
    pthread_mutex_lock(&lock);
    struct piece *piece = spare ? spare : &storage[used++];
    spare = piece->link;
    ufo_pool_alloc(piece, sizeof *piece);
    pthread_mutex_unlock(&lock);
    return piece;
}

static void give_back(struct piece *piece) {
    pthread_mutex_lock(&lock);
    ufo_pool_free(piece);
    piece->link = spare;
    spare = piece;
    pthread_mutex_unlock(&lock);
}
#elif defined(SLAB)
static struct piece *slab;
static _Atomic unsigned taken;

static struct piece *take(void) {
    if (!slab)
        slab = malloc(PIECES * sizeof *slab);
    int index = 0;
    while (__atomic_fetch_or((unsigned *)&taken, 1U << index, __ATOMIC_SEQ_CST) >> index & 1)
        index++;
    ufo_pool_alloc(&slab[index], sizeof *slab);
    return &slab[index];
}

static void give_back(struct piece *piece) {
    ufo_pool_free(piece);
    taken &= ~(1U << (piece - slab));
}
#elif defined(ARENA)
static char *arena;
static _Atomic size_t top;

static struct piece *take(void) {
    if (!arena)
        arena = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct piece *piece = (struct piece *)(arena + top % PAGE);
    top += sizeof *piece;
    ufo_pool_alloc(piece, sizeof *piece);
    return piece;
}

static void give_back(struct piece *piece) {
    ufo_pool_free(piece);
    top = 0;
}
#else
static struct piece *take(void) {
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void give_back(struct piece *piece) {
#ifdef MOVED
    void *elsewhere = take();
    piece = mremap(piece, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
#endif
    munmap(piece, PAGE);
}
#endif

static struct piece *lent;
static sem_t offered, returned;
static volatile long sink;

static bool is_early(int round) {
#ifdef EARLY
    return round == EARLY_ROUND;
#else
    return round < 0;
#endif
}

// In even rounds the worker gives the piece back itself, so both threads follow the pool's links.
static void *worker(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&offered);
        struct piece *piece = lent;
        if (is_early(round))
            sem_post(&returned);
        sink = piece->payload[1]; // USE
        if (round % 2 == 0)
            give_back(piece);
        if (!is_early(round))
            sem_post(&returned);
    }
    return unused;
}

int main(void) {
    sem_init(&offered, 0, 0);
    sem_init(&returned, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        struct piece *piece = take(); // FIRST
        piece->payload[1] = round;
        lent = piece;
        sem_post(&offered);
        sem_wait(&returned);
        if (is_early(round))
            usleep(80000);
        if (round % 2)
            give_back(piece); // FREE
    }
    pthread_join(thread, NULL);
    return 0;
}
