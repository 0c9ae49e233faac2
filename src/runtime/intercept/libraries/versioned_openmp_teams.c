// OpenMP's parallel regions, barriers and locks.
#include "runtime/intercept/libraries/openmp.h"
#include "runtime/intercept/lock.h"

__thread struct task_scope openmp_scope;

uintptr_t openmp_new_key(void) {
    static _Atomic uint64_t count;
    return call_key(KEY_OPENMP, ++count);
}

struct region {
    void *reductions; // libgomp looks for these in the first word of a region's data
    void (*body)(void *);
    void *data;
    uintptr_t team;
    _Atomic uint64_t last_round;
};

static void run_member(void *argument) {
    struct region *region = argument;
    struct call call = CALL();
    struct task_scope outer = openmp_scope;
    openmp_scope = (struct task_scope){region->team, TEAM_FIRST_ROUND, openmp_new_key(), 0};
    call_resumes(&call);
    ACQUIRES(region->team, TEAM_START);
    region->body(region->data);
    RELEASES(region->team, TEAM_END);
    call_blocks(&call);
    region->last_round = openmp_scope.round;
    openmp_scope = outer;
}

// The members may run tasks after they have left the body, in the barrier that ends the region.
#define BEGIN_REGION(first_word)                                                                   \
    struct region region = {first_word, body, data, openmp_new_key(), 0};                          \
    RELEASES(region.team, TEAM_START)
#define END_REGION (ACQUIRES(region.team, TEAM_END), ACQUIRES(region.team, region.last_round))
#define REGION void (*body)(void *), void *data, unsigned threads

#define PARALLEL(name, version, parameters, ...)                                                   \
    OPENMP_VOID(GOMP_parallel##name, version, (REGION, UNPACK parameters),                         \
                (run_member, &region, threads, __VA_ARGS__), BEGIN_REGION(NULL), END_REGION)
#define LOOP(name, version)                                                                        \
    PARALLEL(_loop_##name, version, (long start, long end, long step, long chunk, unsigned flags), \
             start, end, step, chunk, flags)
#define RUNTIME_LOOP(name, version)                                                                \
    PARALLEL(_loop_##name, version, (long start, long end, long step, unsigned flags), start, end, \
             step, flags)

PARALLEL(, "GOMP_4.0", (unsigned flags), flags)
PARALLEL(_sections, "GOMP_4.0", (unsigned count, unsigned flags), count, flags)
LOOP(static, "GOMP_4.0")
LOOP(dynamic, "GOMP_4.0")
LOOP(guided, "GOMP_4.0")
LOOP(nonmonotonic_dynamic, "GOMP_4.5")
LOOP(nonmonotonic_guided, "GOMP_4.5")
RUNTIME_LOOP(runtime, "GOMP_4.0")
RUNTIME_LOOP(nonmonotonic_runtime, "GOMP_5.0")
RUNTIME_LOOP(maybe_nonmonotonic_runtime, "GOMP_5.0")
OPENMP(unsigned, GOMP_parallel_reductions, "GOMP_5.0", (REGION, unsigned flags),
       (run_member, &region, threads, flags), BEGIN_REGION(*(void **)data), END_REGION)

#define ARRIVES RELEASES(openmp_scope.team, openmp_scope.round)
#define LEAVES (ACQUIRES(openmp_scope.team, openmp_scope.round), openmp_scope.round++)
#define BARRIER(name)                                                                              \
    OPENMP_VOID(name, "GOMP_1.0", (void), (), ARRIVES, LEAVES)                                     \
    OPENMP(bool, name##_cancel, "GOMP_4.0", (void), (), ARRIVES, LEAVES)

BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

#define TELLS_TEAM(generation) RELEASES(openmp_scope.team, generation)
#define HEARS_TEAM(generation) ACQUIRES(openmp_scope.team, generation)

OPENMP_VOID(GOMP_ordered_start, "GOMP_1.0", (void), (), NOTHING, HEARS_TEAM(TEAM_ORDERED))
OPENMP_VOID(GOMP_ordered_end, "GOMP_1.0", (void), (), TELLS_TEAM(TEAM_ORDERED), NOTHING)
OPENMP(void *, GOMP_single_copy_start, "GOMP_1.0", (void), (), NOTHING,
       WHEN(result, HEARS_TEAM(TEAM_COPY)))
OPENMP_VOID(GOMP_single_copy_end, "GOMP_1.0", (void *data), (data), TELLS_TEAM(TEAM_COPY), NOTHING)
OPENMP_VOID(GOMP_doacross_post, "GOMP_4.5", (long *counts), (counts), call_is_unsupported(&call),
            NOTHING)

// These stand for libgomp's own two locks.
static uint64_t critical_lock, atomic_lock;

#define SECTION(enter, leave, version, parameters, arguments, lock, is_outermost)                  \
    OPENMP_VOID(enter, version, parameters, arguments, lock_wanted(&call, lock),                   \
                WHEN(is_outermost, lock_taken(&call, lock, false)))                                \
    OPENMP_VOID(leave, version, parameters, arguments,                                             \
                WHEN(is_outermost, lock_releasing(&call, lock, NULL)), NOTHING)
#define TRY(name)                                                                                  \
    OPENMP(int, name, "OMP_3.0", (int *lock), (lock), lock_wanted(&call, lock),                    \
           result == 0 ? lock_busy(&call, lock)                                                    \
                       : WHEN(result == 1, lock_taken(&call, lock, false)))

SECTION(GOMP_critical_start, GOMP_critical_end, "GOMP_1.0", (void), (), &critical_lock, true)
SECTION(GOMP_atomic_start, GOMP_atomic_end, "GOMP_1.0", (void), (), &atomic_lock, true)
SECTION(GOMP_critical_name_start, GOMP_critical_name_end, "GOMP_1.0", (void **name), (name), name,
        true)
SECTION(omp_set_lock, omp_unset_lock, "OMP_3.0", (int *lock), (lock), lock, true)
// Its second word counts the levels.
SECTION(omp_set_nest_lock, omp_unset_nest_lock, "OMP_3.0", (int *lock), (lock), lock, lock[1] <= 1)
TRY(omp_test_lock)
TRY(omp_test_nest_lock)
