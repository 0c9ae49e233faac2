// Calls that take memory away. The thread's last access may have been to it, and is sampled first.
#include "runtime/core/module.h"
#include "runtime/intercept/libc/row.h"
#include "runtime/memory/watch.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define RANGE void *start, size_t size

// The kernel may give the range to any thread as soon as it is unmapped.
BLOCKING(int, munmap, (RANGE), (start, size),
         WHEN((uintptr_t)start % PAGE_BYTES == 0, call_forgets(&call, start, size)), NOTHING)
BLOCKING(int, mprotect, (RANGE, int access), (start, size, access),
         WHEN(!(access & PROT_READ), watch_forget_all()), NOTHING)
BLOCKING(int, madvise, (RANGE, int advice), (start, size, advice), NOTHING, NOTHING)
BLOCKING(int, shmdt, (const void *start), (start), NOTHING, NOTHING)

#define MAP(name)                                                                                  \
    BLOCKING(void *, name, (RANGE, int access, int flags, int file, off_t offset),                 \
             (start, size, access, flags, file, offset), NOTHING, NOTHING)

MAP(mmap)
MAP(mmap64)

EXPORT void *mremap(RANGE, size_t new_size, int flags, ...) {
    struct call call = CALL();
    va_list list;
    va_start(list, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(list, void *) : NULL;
    va_end(list);
    settle(&call);
    return REAL(mremap)(start, size, new_size, flags, target);
}

// Its destructors may add to what is watched. Another module may come to the same addresses.
static void unloaded(const struct call *call) {
    watch_forget_all();
    struct thread *self = call->self ? thread_enter() : NULL;
    if (!self)
        return;
    module_scan();
    thread_leave(self);
}

BLOCKING(int, dlclose, (void *library), (library), watch_forget_all(), unloaded(&call))
