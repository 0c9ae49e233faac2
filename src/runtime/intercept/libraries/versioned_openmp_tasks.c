// OpenMP's tasks. libgomp copies a task's data when it is made, so a header travels in that copy.
#include "runtime/intercept/libraries/openmp.h"

enum {
    TASK_HAS_DEPENDENCES = 1 << 3,
    LOOP_HAS_NO_GROUP = 1 << 11,
    LOOP_REDUCES = 1 << 12,
    TASK_IS_DETACHED = 1 << 13,
};

// The generations of a parent's `children` key.
enum { ANY_CHILD, DEPENDENT_CHILD };

struct task {
    // libgomp keeps things in the data's first words: a loop's bounds and then its reductions, or
    // the event of a detached task.
    uintptr_t leading[3];
    size_t leading_size; // how much of that the program's data needs
    void (*body)(void *);
    void (*copy)(void *to, void *from);
    void *original;
    size_t size, offset; // of the program's data, which follows the header in a copy
    long alignment;
    struct task_scope parent;
    uintptr_t start;
    bool has_dependences;
};

static void copy_task(void *to, void *from) {
    struct call call = CALL();
    struct task *task = to;
    *task = *(const struct task *)from;
    char *data = (char *)task + task->offset;
    call_resumes(&call);
    if (task->copy)
        task->copy(data, task->original);
    else if (task->size)
        REAL(memcpy)(data, task->original, task->size);
    task->start = openmp_new_key();
    RELEASES(task->start, 0);
}

// A task with dependences comes after all its siblings with any that have ended, whatever they
// name.
static void run_task(void *argument) {
    struct call call = CALL();
    const struct task *task = argument;
    const struct task_scope outer = openmp_scope, *parent = &task->parent;
    char *data = (char *)argument + task->offset;
    REAL(memcpy)(data, task->leading, task->leading_size);
    call_resumes(&call);
    ACQUIRES(task->start, 0);
    WHEN(task->has_dependences, ACQUIRES(parent->children, DEPENDENT_CHILD));
    openmp_scope = *parent;
    openmp_scope.children = openmp_new_key();
    task->body(data);
    openmp_scope = outer;
    WHEN(task->has_dependences, RELEASES(parent->children, DEPENDENT_CHILD));
    RELEASES(parent->children, ANY_CHILD);
    RELEASES(parent->group, 0);
    RELEASES(parent->team, parent->round);
    call_blocks(&call);
}

#define TASK                                                                                       \
    void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment

static struct task wrap(TASK) {
    alignment = alignment > (long)_Alignof(struct task) ? alignment : (long)_Alignof(struct task);
    return (struct task){.body = body,
                         .copy = copy,
                         .original = data,
                         .size = size,
                         .offset = align_up(sizeof(struct task), alignment),
                         .alignment = alignment,
                         .parent = openmp_scope};
}

VERSIONED(GOMP_task, "GOMP_2.0")
void GOMP_task(TASK, bool may_defer, unsigned flags, void **dependences, int priority,
               void *event) {
    struct call call = CALL();
    struct task task = wrap(body, data, copy, size, alignment);
    task.has_dependences = flags & TASK_HAS_DEPENDENCES;
    if (flags & TASK_IS_DETACHED) {
        task.leading_size = data ? sizeof event : 0;
        call_is_unsupported(&call);
    }
    call_blocks(&call);
    REAL_LATE(GOMP_task)
    (run_task, &task, copy_task, (long)task.offset + size, task.alignment, may_defer, flags,
     dependences, priority, event);
    call_resumes(&call);
}

// The loop's own group is made inside libgomp, where no interceptor sees it.
static struct task wrap_loop(TASK, unsigned flags) {
    struct task task = wrap(body, data, copy, size, alignment);
    task.leading_size = 2 * sizeof(long);
    if (flags & LOOP_REDUCES)
        task.leading[2] = ((const uintptr_t *)data)[2];
    if (!(flags & LOOP_HAS_NO_GROUP))
        task.parent.group = openmp_new_key();
    return task;
}

// Given a function to copy with, libgomp may put every task of a loop on the stack at once. So
// unless the program has one, it gets a finished copy, which it may use in place or duplicate.
#define TASK_LOOP(name, type)                                                                      \
    VERSIONED(name, "GOMP_4.5")                                                                    \
    void name(TASK, unsigned flags, unsigned long count, int priority, type start, type end,       \
              type step) {                                                                         \
        struct call call = CALL();                                                                 \
        struct task task = wrap_loop(body, data, copy, size, alignment, flags);                    \
        char room[copy ? 1 : task.alignment + task.offset + size];                                 \
        void *source = copy ? &task : (void *)align_up((uintptr_t)room, task.alignment);           \
        WHEN(!copy, copy_task(source, &task));                                                     \
        call_blocks(&call);                                                                        \
        REAL_LATE(name)                                                                            \
        (run_task, source, copy ? copy_task : NULL, (long)task.offset + size, task.alignment,      \
         flags, count, priority, start, end, step);                                                \
        call_resumes(&call);                                                                       \
        WHEN(!(flags & LOOP_HAS_NO_GROUP), ACQUIRES(task.parent.group, 0));                        \
    }

TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, unsigned long long)

OPENMP_VOID(GOMP_taskwait, "GOMP_2.0", (void), (), NOTHING,
            ACQUIRES(openmp_scope.children, ANY_CHILD))
OPENMP_VOID(GOMP_taskwait_depend, "GOMP_5.0", (void **dependences), (dependences), NOTHING,
            ACQUIRES(openmp_scope.children, DEPENDENT_CHILD))

// The groups that the thread is inside nest, even across the tasks that it runs meanwhile.
enum { MAX_OPEN_GROUPS = 16 };

static __thread struct {
    uintptr_t outer[MAX_OPEN_GROUPS];
    unsigned count;
} groups __attribute__((tls_model("initial-exec")));

// Deeper groups are merged with the innermost one that fits.
static void open_group(void) {
    if (groups.count++ >= MAX_OPEN_GROUPS)
        return;
    groups.outer[groups.count - 1] = openmp_scope.group;
    openmp_scope.group = openmp_new_key();
}

static void close_group(void) {
    if (--groups.count < MAX_OPEN_GROUPS)
        openmp_scope.group = groups.outer[groups.count];
}

OPENMP_VOID(GOMP_taskgroup_start, "GOMP_4.0", (void), (), NOTHING, open_group())
OPENMP_VOID(GOMP_taskgroup_end, "GOMP_4.0", (void), (), NOTHING,
            (ACQUIRES(openmp_scope.group, 0), close_group()))
