// A server keeps its sessions in a table under one lock. A worker answers requests, and a reaper
// drops the sessions that have expired. Every access to the table is locked, but the worker goes
// on using a session after it has unlocked.
//
// In an ordinary run the worker is done long before the reaper wakes, so AddressSanitizer has
// nothing to see. The worker's next lookup takes the lock that the reaper takes later, so
// ThreadSanitizer finds the use and the free well ordered.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SESSIONS = 2, REAPER_DELAY_MICROSECONDS = 250000 };

struct session {
    const char *user;
    bool expires;
    int requests;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *table[SESSIONS];

static struct session *session_open(const char *user, bool expires) {
    struct session *session = malloc(sizeof *session);
    if (!session)
        abort();
    *session = (struct session){.user = user, .expires = expires};
    return session;
}

// The bug: nothing keeps the session alive once the lock is released. It needs a reference count.
static struct session *session_find(int id) {
    pthread_mutex_lock(&table_lock);
    struct session *session = table[id];
    pthread_mutex_unlock(&table_lock);
    return session;
}

static void *answer_requests(void *unused) {
    for (int id = 0; id < SESSIONS; id++) {
        struct session *session = session_find(id);
        if (session)
            printf("request %d from %s\n", ++session->requests, session->user);
    }
    return unused;
}

static void *reap_expired(void *unused) {
    usleep(REAPER_DELAY_MICROSECONDS);
    pthread_mutex_lock(&table_lock);
    for (int id = 0; id < SESSIONS; id++) {
        if (table[id]->expires) {
            free(table[id]);
            table[id] = NULL;
        }
    }
    pthread_mutex_unlock(&table_lock);
    return unused;
}

int main(void) {
    table[0] = session_open("guest", true);
    table[1] = session_open("admin", false);

    pthread_t worker, reaper;
    pthread_create(&worker, NULL, answer_requests, NULL);
    pthread_create(&reaper, NULL, reap_expired, NULL);
    pthread_join(worker, NULL);
    pthread_join(reaper, NULL);

    for (int id = 0; id < SESSIONS; id++)
        free(table[id]);
    return 0;
}
