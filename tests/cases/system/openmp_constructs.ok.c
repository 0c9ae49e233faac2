// Safe: each block is freed by one thread of a team, after a construct that waits for its users.
// flags: -fopenmp
#include <omp.h>
#include <stdlib.h>

enum { THREADS = 3, COUNT = 12 };

static int *block;

static void use(const int *some) {
    if (*(const volatile int *)some != 0)
        abort();
}

static int *fresh(void) {
    return calloc(1, sizeof(int));
}

static void barriers(void) {
    int *first = fresh(), *second = fresh(), *third = fresh();
#pragma omp parallel num_threads(THREADS)
    {
        use(first);
#pragma omp barrier
#pragma omp master
        free(first);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < COUNT; i++)
            use(second);
#pragma omp single nowait
        free(second);
#pragma omp sections
        {
#pragma omp section
            use(third);
#pragma omp section
            use(third);
        }
#pragma omp single nowait
        free(third);
    }
}

static void use_or_free(void) {
    if (block)
        use(block);
    if (omp_get_thread_num() == 1) {
        free(block);
        block = NULL;
    }
}

static void locks(void) {
    omp_lock_t lock;
    omp_nest_lock_t nested;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
    for (int kind = 0; kind < 4; kind++) {
        block = fresh();
#pragma omp parallel num_threads(THREADS)
        if (kind == 0) {
#pragma omp critical
            use_or_free();
        } else if (kind == 1) {
#pragma omp critical(named)
            use_or_free();
        } else if (kind == 2) {
            omp_set_lock(&lock);
            use_or_free();
            omp_unset_lock(&lock);
        } else {
            omp_set_nest_lock(&nested);
            omp_test_nest_lock(&nested);
            omp_unset_nest_lock(&nested);
            use_or_free();
            omp_unset_nest_lock(&nested);
        }
    }
}

static void ordered(void) {
    int *shared = fresh();
#pragma omp parallel for num_threads(THREADS) schedule(static, 1) ordered
    for (int i = 0; i < COUNT; i++) {
#pragma omp ordered
        i < COUNT - 1 ? use(shared) : free(shared);
    }
}

int main(void) {
    barriers();
    locks();
    ordered();
    return 0;
}
