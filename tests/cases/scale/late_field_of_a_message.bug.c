// Main fills in 400 messages, and the worker reads and frees each. The 300th is urgent, and main
// stamps that one only after it has sent it.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { MAIN_DELAY = 80000, WORKER_DELAY = 0 };
#else
enum { MAIN_DELAY = 0, WORKER_DELAY = 80000 };
#endif

enum { ROUNDS = 400, URGENT_ROUND = 300 };

struct message {
    long sender, stamp, length, sum;
};

static sem_t sent, taken;
static struct message *slot;
static volatile long sink;

static void *worker(void *arg) {
    for (int round = 1; round <= ROUNDS; round++) {
        sem_wait(&sent);
        struct message *message = slot;
        sem_post(&taken);
        sink = message->length;
        sink = message->sender + message->sum;
        if (round == URGENT_ROUND)
            usleep(WORKER_DELAY);
        free(message); // FREE
    }
    return arg;
}

int main(void) {
    sem_init(&sent, 0, 0);
    sem_init(&taken, 0, 0);

    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    for (int round = 1; round <= ROUNDS; round++) {
        struct message *message = malloc(sizeof *message);
        *message = (struct message){1, 0, round, 2L * round};
        slot = message;
        sem_post(&sent);
        sem_wait(&taken);
        if (round == URGENT_ROUND) {
            usleep(MAIN_DELAY);
            message->stamp = 1; // USE
        }
    }
    pthread_join(thread, NULL);
    return 0;
}
