#include "predict/search/solver.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

struct reply {
    enum answer answer;
    int64_t times[];
};

static _Noreturn void answer_and_exit(const struct window *window, double seconds,
                                      struct reply *reply) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); // a core file would hold the trace's private data
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO); // Z3 prints its warnings and failed assertions
    dup2(nowhere, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    long microseconds = (long)CLAMP(seconds * G_USEC_PER_SEC, 1, 1e15);
    struct itimerval limit = {
        .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}};
    setitimer(ITIMER_REAL, &limit, NULL);
    reply->answer = formula_solve(window, reply->times);
    _exit(0);
}

static int compare_times(const void *a, const void *b, void *data) {
    const int64_t *times = data;
    int64_t left = times[*(const uint32_t *)a], right = times[*(const uint32_t *)b];
    return (left > right) - (left < right);
}

static void append_schedule(const struct window *window, int64_t *times, GArray *schedule) {
    g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < window->open->len; i++)
        if (times[i] < 0)
            g_array_append_val(running, i);
    g_array_sort_with_data(running, compare_times, times);
    g_array_append_vals(schedule, window->frozen, window->frozen_count);
    for (unsigned i = 0; i < running->len; i++)
        g_array_append_val(
            schedule, g_array_index(window->open, uint32_t, g_array_index(running, uint32_t, i)));
}

enum answer solver_ask(const struct window *window, double seconds, GArray *schedule) {
    size_t size = sizeof(struct reply) + window->open->len * sizeof(int64_t);
    struct reply *reply =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reply == MAP_FAILED)
        return ANSWER_UNKNOWN;
    pid_t child = fork();
    if (child == 0)
        answer_and_exit(window, seconds, reply);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    enum answer answer = reply->answer;
    if (answer == ANSWER_YES)
        append_schedule(window, reply->times, schedule);
    munmap(reply, size);
    return answer;
}
