// The loop has no barrier at its end, so the master may free the table while others still read it.
// flags: -fopenmp
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { MASTER_DELAY = 0, WORKER_DELAY = 80000 };
#else
enum { MASTER_DELAY = 80000, WORKER_DELAY = 0 };
#endif

static volatile int sinks[2];

int main(void) {
    int *table = calloc(2, sizeof *table);
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 2; i++) {
            usleep(i ? WORKER_DELAY : MASTER_DELAY);
            sinks[i] = table[i]; // USE
        }
#pragma omp master
        free(table); // FREE
    }
    return 0;
}
