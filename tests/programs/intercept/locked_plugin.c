// A correct plugin, whose data is read under a lock and goes away when it is unloaded.
#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int calls;

static void *count(void *unused) {
    pthread_mutex_lock(&lock);
    calls++;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, count, NULL);
    count(NULL);
    pthread_join(thread, NULL);
    return calls == 2 ? 0 : 1;
}
