// A thief sees that a deque has a task, and pops it in a second critical section. The owner may
// take the last task between the two.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { STEAL_DELAY = 5000, POP_DELAY = 200000 };
#else
enum { STEAL_DELAY = 130000, POP_DELAY = 0 };
#endif
enum { OWNERS = 3, TASKS = 70 };

struct task {
    struct task *next;
    int cost;
};

static struct deque {
    pthread_mutex_t lock;
    struct task *top;
} deques[OWNERS];
static pthread_mutex_t progress_lock = PTHREAD_MUTEX_INITIALIZER;
static long progress;

static struct task *pop(struct deque *deque) {
    pthread_mutex_lock(&deque->lock);
    struct task *task = deque->top;
    if (task)
        deque->top = task->next;
    pthread_mutex_unlock(&deque->lock);
    return task;
}

static int has_work(struct deque *deque) {
    pthread_mutex_lock(&deque->lock);
    int some = deque->top != NULL;
    pthread_mutex_unlock(&deque->lock);
    return some;
}

static void execute(struct task *task) {
    int cost = task->cost; // USE
    free(task);
    usleep(cost);
    pthread_mutex_lock(&progress_lock);
    progress++;
    pthread_mutex_unlock(&progress_lock);
}

static void *own(void *deque) {
    for (struct task *task; (task = pop(deque));)
        execute(task);
    return NULL;
}

static void *steal(void *arg) {
    usleep(STEAL_DELAY);
    for (int victim = 0; victim < OWNERS; victim++)
        if (has_work(&deques[victim])) {
            usleep(POP_DELAY);
            execute(pop(&deques[victim]));
        }
    return arg;
}

int main(void) {
    for (int i = 0; i < OWNERS; i++) {
        pthread_mutex_init(&deques[i].lock, NULL);
        for (int n = 0; n < TASKS; n++) {
            struct task *task = malloc(sizeof *task);
            *task = (struct task){deques[i].top, 400};
            deques[i].top = task;
        }
    }
    pthread_t threads[OWNERS + 1];
    for (int i = 0; i <= OWNERS; i++)
        pthread_create(&threads[i], NULL, i < OWNERS ? own : steal, &deques[i % OWNERS]);
    for (int i = 0; i <= OWNERS; i++)
        pthread_join(threads[i], NULL);
    return progress != (long)OWNERS * TASKS;
}
