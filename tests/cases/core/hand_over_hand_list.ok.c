// A sorted list with a lock in each node. A thread takes the next node's lock before it lets go of
// the last, so nobody can overtake it and free what it is about to use.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 40, KEYS = 8 };

struct node {
    int key;
    pthread_mutex_t lock;
    struct node *next;
};

static struct node head = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Removes the key if it is there, and adds it if not.
static void toggle(int key) {
    struct node *last = &head, *node;
    pthread_mutex_lock(&last->lock);
    for (; (node = last->next); last = node) {
        pthread_mutex_lock(&node->lock);
        if (node->key >= key)
            break;
        pthread_mutex_unlock(&last->lock);
    }
    int is_there = node && node->key == key;
    if (is_there) {
        last->next = node->next;
    } else {
        last->next = malloc(sizeof *node);
        *last->next = (struct node){key, PTHREAD_MUTEX_INITIALIZER, node};
    }
    if (node)
        pthread_mutex_unlock(&node->lock);
    if (is_there)
        free(node);
    pthread_mutex_unlock(&last->lock);
}

static void *work(void *argument) {
    unsigned seed = (unsigned)(size_t)argument;
    for (int i = 0; i < ROUNDS; i++) {
        toggle(rand_r(&seed) % KEYS);
        usleep(1);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
