// Strong and weak counts share a word, as in a shared_ptr's control block. The worker uses the
// data only while it has a strong reference, and its hot rounds begin on the other count.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 100 };

static struct {
    _Alignas(8) atomic_int strong;
    atomic_int weak;
} counts = {1, 1};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int *data;
static long *result;

static void drop(void) {
    if (--counts.strong == 0) {
        free(result);
        free(data);
    }
}

static void *work(void *unused) {
    for (volatile int round = 0; round < ROUNDS; round++) {
        counts.weak++;
        int strong = counts.strong;
        while (strong && !atomic_compare_exchange_weak(&counts.strong, &strong, strong + 1))
            continue;
        if (strong) {
            if (round == ROUNDS - 1)
                result = malloc(sizeof *result);
            data[0] = round;
            drop();
        }
        counts.weak--;
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void) {
    data = malloc(sizeof *data);
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    usleep(50000);
    drop();
    pthread_join(worker, NULL);
}
