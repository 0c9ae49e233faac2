// Safe: each block is freed after a construct that waits for the tasks that use it. The sleeps
// leave those tasks to other threads.
// flags: -fopenmp
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 6 };

static void use(const int *block) {
    if (*(const volatile int *)block != 0)
        abort();
}

static int *fresh(void) {
    return calloc(1, sizeof(int));
}

static void spawn_user(int *block) {
#pragma omp task
    use(block);
    usleep(2000);
}

static void wait_in_each_way(void) {
    int *block = fresh();
    spawn_user(block);
#pragma omp taskwait
    free(block);

    block = fresh();
#pragma omp taskgroup
    {
#pragma omp task
        spawn_user(block);
    }
    free(block);

    block = fresh();
#pragma omp task depend(in : block[0])
    use(block);
    usleep(2000);
#pragma omp task depend(out : block[0]) if (0)
    free(block);

    block = fresh();
    use(block);
#pragma omp task
    free(block);
    usleep(2000);
}

static long add_up(int count) {
    int *block = fresh();
    long total = 0;
#pragma omp taskloop grainsize(1) reduction(+ : total)
    for (int i = 0; i < count; i++) {
        use(block);
        total += i;
    }
    free(block);
    return total;
}

int main(void) {
    int *block = fresh();
    long total = 0;
#pragma omp parallel num_threads(3)
#pragma omp single nowait
    {
        wait_in_each_way();
        total = add_up(COUNT);
        spawn_user(block);
    }
    free(block);
    return total == COUNT * (COUNT - 1) / 2 ? 0 : 1;
}
