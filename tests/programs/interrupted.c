// A timer's signals arrive while the thread is mostly inside the runtime. Each posts once.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { SIGNALS = 200 };

static sem_t semaphore;
static volatile sig_atomic_t handled;

static void count(int number) {
    sem_post(&semaphore);
    handled += number == SIGALRM;
}

static void count_with_details(int number, siginfo_t *details, void *machine) {
    if (details->si_code != SI_KERNEL || !machine)
        abort();
    count(number);
}

static void *idle(void *unused) {
    return unused;
}

static void churn_until(int signals) {
    while (handled < signals)
        free(malloc(1000));
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    sem_init(&semaphore, 0, 0);
    signal(SIGALRM, count);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    churn_until(SIGNALS);
    struct sigaction action = {.sa_sigaction = count_with_details, .sa_flags = SA_SIGINFO};
    sigaction(SIGALRM, &action, NULL);
    churn_until(2 * SIGNALS);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", handled);
}
