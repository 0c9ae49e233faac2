// Preloaded into ufo, it stands in for Z3's search and fails as SOLVER_FAULT says.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { UNDEFINED = 0 };

int Z3_solver_check(void *context, void *solver) {
    (void)context, (void)solver;
    const char *fault = getenv("SOLVER_FAULT") ?: "";
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    while (strcmp(fault, "hang") == 0)
        pause();
    if (strcmp(fault, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(fault, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(fault, "exit") == 0)
        _exit(1);
    return UNDEFINED;
}
