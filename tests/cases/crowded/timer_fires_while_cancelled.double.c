// The timer thread marks a timer as done only after its callback has run. A cancel that comes
// during the callback still finds it armed, and both release its argument.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef FLIP
enum { CANCEL_DELAY = 70000, CALLBACK_TIME = 150000 };
#else
enum { CANCEL_DELAY = 110000, CALLBACK_TIME = 0 };
#endif
enum { CLIENTS = 3, TIMEOUT = CLIENTS, TICKS = 60 };

struct timer {
    int armed, deadline;
    char *argument;
};

static pthread_mutex_t wheel_lock = PTHREAD_MUTEX_INITIALIZER;
static struct timer wheel[CLIENTS + 1];
static int now;

static void *keep_alive(void *slot) {
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&wheel_lock);
        wheel[(long)slot] = (struct timer){.armed = 1, .deadline = now + 1000};
        pthread_mutex_unlock(&wheel_lock);
        usleep(700);
    }
    return NULL;
}

static void fire(struct timer *timer) {
    char *argument = timer->argument;
    pthread_mutex_unlock(&wheel_lock);
    usleep(CALLBACK_TIME);
    free(argument); // FREE
    pthread_mutex_lock(&wheel_lock);
    timer->armed = 0;
}

static void *tick(void *arg) {
    for (int i = 0; i < TICKS; i++) {
        pthread_mutex_lock(&wheel_lock);
        now++;
        for (int slot = 0; slot <= CLIENTS; slot++)
            if (wheel[slot].armed && wheel[slot].deadline <= now)
                fire(&wheel[slot]);
        pthread_mutex_unlock(&wheel_lock);
        usleep(1000);
    }
    return arg;
}

static void cancel(struct timer *timer) {
    pthread_mutex_lock(&wheel_lock);
    if (timer->armed) {
        timer->armed = 0;
        free(timer->argument); // FREE
    }
    pthread_mutex_unlock(&wheel_lock);
}

int main(void) {
    wheel[TIMEOUT] = (struct timer){.armed = 1, .deadline = 8, .argument = strdup("request 17")};
    pthread_t threads[CLIENTS + 1];
    for (long i = 0; i < CLIENTS; i++)
        pthread_create(&threads[i], NULL, keep_alive, (void *)i);
    pthread_create(&threads[CLIENTS], NULL, tick, NULL);
    usleep(CANCEL_DELAY);
    cancel(&wheel[TIMEOUT]);
    for (int i = 0; i <= CLIENTS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
