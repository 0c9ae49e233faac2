#include "runtime/core/log.h"
#include "runtime/heap/fresh.h"
#include "runtime/heap/pages.h"
#include "runtime/intercept/allocation.h"
#include "runtime/memory/access.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

// The kernel refuses libc a block that could never fit in memory, and programs test for that.
static bool is_plausible(size_t size) {
    struct sysinfo system = {0};
    return size < 1 << 30 || (SYS(sysinfo, &system) == 0 &&
                              size / system.mem_unit <= system.totalram + system.totalswap);
}

static void *allocate_fresh(const struct call *call, size_t size, size_t alignment, bool grows) {
    if (!heap.size || UNLIKELY(!is_plausible(size | alignment)))
        return NULL;
    struct thread *self = call->self ? thread_enter() : NULL;
    void *pointer = fresh_allocate(self, call->site, call->code, size, alignment, grows);
    if (self)
        thread_leave(self);
    if (UNLIKELY(!pointer))
        log_stop(SPOOL_NO_MEMORY);
    return pointer;
}

void *allocate(const struct call *call, size_t size, size_t alignment) {
    void *pointer = allocate_fresh(call, size, alignment, false);
    if (LIKELY(pointer))
        return pointer;
    return alignment ? REAL(memalign)(alignment, size) : REAL(malloc)(size);
}

void deallocate(const struct call *call, void *pointer) {
    if (UNLIKELY(!heap_holds((uintptr_t)pointer))) {
        if (pointer) {
            call_blocks(call); // libc may unmap the block
            call_resumes(call);
            REAL(free)(pointer);
        }
        return;
    }
    struct thread *self = call->self ? thread_enter() : NULL;
    if (self)
        access_settle(self);
    fresh_free(self, call->site, call->code, pointer);
    if (self)
        thread_leave(self);
}

static void *fail_with(int error) {
    errno = error;
    return NULL;
}

// The copy is not logged as a read, which would order the free after the very uses it endangers.
static void *reallocate(const struct call *call, void *old, size_t size) {
    if (!old)
        return allocate(call, size, 0);
    if (!heap_holds((uintptr_t)old)) {
        call_blocks(call);
        call_resumes(call);
        return REAL(realloc)(old, size);
    }
    if (size && fresh_grow_in_place(old, size))
        return old;
    size_t old_size = fresh_size(old), kept = size < old_size ? size : old_size;
    void *moved = size ? allocate_fresh(call, size, 0, size > old_size) : NULL;
    if (size && !moved && !(moved = REAL(malloc)(size)))
        return NULL;
    if (kept)
        REAL(memcpy)(moved, old, kept);
    deallocate(call, old);
    return moved;
}

EXPORT void *malloc(size_t size) {
    struct call call = CALL();
    return allocate(&call, size, 0);
}

EXPORT void free(void *pointer) {
    if (!pointer)
        return;
    struct call call = CALL();
    deallocate(&call, pointer);
}

EXPORT void *calloc(size_t count, size_t size) {
    struct call call = CALL();
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return fail_with(ENOMEM);
    void *pointer = allocate_fresh(&call, total, 0, false);
    return pointer ? pointer : REAL(calloc)(count, size);
}

EXPORT void *realloc(void *pointer, size_t size) {
    struct call call = CALL();
    return reallocate(&call, pointer, size);
}

EXPORT void *reallocarray(void *pointer, size_t count, size_t size) {
    struct call call = CALL();
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return fail_with(ENOMEM);
    return reallocate(&call, pointer, total);
}

// glibc rounds an alignment up to a power of two.
static void *allocate_aligned(struct call call, size_t alignment, size_t size) {
    if (alignment > SIZE_MAX / 2 + 1)
        return fail_with(EINVAL);
    size_t power = 1;
    while (power < alignment)
        power *= 2;
    return allocate(&call, size, power);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(CALL(), alignment, size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return allocate_aligned(CALL(), alignment, size);
}

EXPORT void *valloc(size_t size) {
    return allocate_aligned(CALL(), PAGE_BYTES, size);
}

EXPORT void *pvalloc(size_t size) {
    size_t whole = align_up(size, PAGE_BYTES);
    return whole < size ? fail_with(ENOMEM) : allocate_aligned(CALL(), PAGE_BYTES, whole);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    struct call call = CALL();
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *pointer = allocate(&call, size, alignment);
    if (!pointer)
        return ENOMEM;
    call_writes(&call, result, sizeof *result);
    *result = pointer;
    return 0;
}

EXPORT size_t malloc_usable_size(void *pointer) {
    return heap_holds((uintptr_t)pointer) ? fresh_size(pointer) : REAL(malloc_usable_size)(pointer);
}
