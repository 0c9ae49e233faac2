// A notifier finds its connection under the table's lock and sends after unlocking. Usually the
// reaper has long removed that idle connection, and the notifier finds nothing.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { FIND_DELAY = 0, REAP_DELAY = 50000, SEND_DELAY = 100000 };
#else
enum { FIND_DELAY = 90000, REAP_DELAY = 10000, SEND_DELAY = 0 };
#endif
enum { WORKERS = 4, SLOTS = WORKERS + 1, IDLE = WORKERS };

struct connection {
    long requests, sent;
    int keep_alive;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stats_lock = PTHREAD_MUTEX_INITIALIZER;
static struct connection *table[SLOTS];
static long served;

static void *serve(void *slot) {
    for (int i = 0; i < 80; i++) {
        pthread_mutex_lock(&table_lock);
        table[(long)slot]->requests++;
        pthread_mutex_unlock(&table_lock);
        pthread_mutex_lock(&stats_lock);
        served++;
        pthread_mutex_unlock(&stats_lock);
        usleep(1000);
    }
    return NULL;
}

static void *reap(void *arg) {
    usleep(REAP_DELAY);
    for (int slot = 0; slot < SLOTS; slot++) {
        pthread_mutex_lock(&table_lock);
        struct connection *idle = table[slot]->keep_alive ? NULL : table[slot];
        if (idle)
            table[slot] = NULL;
        pthread_mutex_unlock(&table_lock);
        free(idle); // FREE
    }
    return arg;
}

static void *notify(void *arg) {
    usleep(FIND_DELAY);
    pthread_mutex_lock(&table_lock);
    struct connection *connection = table[IDLE];
    pthread_mutex_unlock(&table_lock);
    if (connection) {
        usleep(SEND_DELAY);
        connection->sent += 16; // USE
    }
    return arg;
}

int main(void) {
    for (int slot = 0; slot < SLOTS; slot++) {
        table[slot] = calloc(1, sizeof *table[slot]);
        table[slot]->keep_alive = slot != IDLE;
    }
    pthread_t threads[WORKERS + 2];
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, serve, (void *)i);
    pthread_create(&threads[WORKERS], NULL, reap, NULL);
    pthread_create(&threads[WORKERS + 1], NULL, notify, NULL);
    for (int i = 0; i < WORKERS + 2; i++)
        pthread_join(threads[i], NULL);
    for (int slot = 0; slot < SLOTS; slot++)
        free(table[slot]);
    return served != WORKERS * 80L;
}
