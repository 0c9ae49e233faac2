#include "runtime/base/limits.h"
#include "runtime/core/log.h"
#include "runtime/heap/fresh.h"
#include "runtime/heap/reusable.h"
#include "runtime/intercept/allocation.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/private.h"
#include "runtime/memory/sampling.h"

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

// The heap was reserved in advance, so the kernel cannot hold it to a limit that the program sets.
// These are the bytes that it has gained since.
static _Atomic ptrdiff_t bytes_under_limit;

static bool has_limit(void) {
    return UNLIKELY(atomic_load_explicit(&limit_of_program, RELAXED) != SIZE_MAX);
}

// Past the limit, blocks come from the next allocator in line, which the kernel does hold to it.
static bool fits_limit(size_t size) {
    if (size > limit_of_program)
        return false;
    if (bytes_under_limit + (ptrdiff_t)size > (ptrdiff_t)smaller(limit_of_program, PTRDIFF_MAX)) {
        log_out_of_memory();
        return false;
    }
    bytes_under_limit += (ptrdiff_t)size;
    return true;
}

static void *allocate_fresh(const struct call *call, size_t size, size_t alignment,
                            unsigned flags) {
    if (!heap.size || UNLIKELY(!is_plausible(size | alignment)) ||
        (has_limit() && !fits_limit(size)))
        return NULL;
    struct thread *self = call_enter(call);
    void *pointer = fresh_allocate(self, call->site, call->code, size, alignment,
                                   flags | (step_may_recycle(self) ? ALLOCATION_RECYCLES : 0));
    if (self)
        thread_leave(self);
    if (UNLIKELY(!pointer))
        log_out_of_memory();
    return pointer;
}

static bool reuses_heap(void) {
    return ufo_process_is_recording && process.options & RUN_REUSE_HEAP;
}

// What the allocator itself locks, maps and copies is not the program's doing, so it runs inside
// the runtime. `room` is what to ask for.
static void *allocate_own(const struct call *call, size_t size, size_t room, size_t alignment,
                          bool zeroed) {
    struct thread *self = call_enter(call);
    void *pointer = zeroed      ? REAL(calloc)(1, room)
                    : alignment ? REAL(memalign)(alignment, room)
                                : REAL(malloc)(room);
    if (pointer && reuses_heap())
        step_allocate(self, BLOCK_REUSABLE, call->site, call->code, (uintptr_t)pointer, size);
    step_leave(self);
    return pointer;
}

static void deallocate_own(const struct call *call, void *pointer) {
    struct thread *self = call_enter(call);
    if (self)
        step_flush(self); // the block may be unmapped
    if (!reuses_heap() ||
        step_free_reusable(self, BLOCK_REUSABLE, call->site, call->code, (uintptr_t)pointer))
        REAL(free)(pointer);
    step_leave(self);
}

// The size that was asked for. False if the runtime did not see the block allocated.
static bool find_size(void *pointer, size_t *size) {
    struct block block = {0};
    bool is_known = heap_holds((uintptr_t)pointer) ||
                    reusable_find((uintptr_t)pointer, BLOCK_REUSABLE, 0, 0, &block);
    *size = heap_holds((uintptr_t)pointer) ? fresh_size(pointer) : block.size;
    return is_known && !block.free_site;
}

void *allocate(const struct call *call, size_t size, size_t alignment) {
    void *pointer = allocate_fresh(call, size, alignment, 0);
    return LIKELY(pointer) ? pointer : allocate_own(call, size, size, alignment, false);
}

void deallocate(const struct call *call, void *pointer) {
    if (UNLIKELY(!heap_holds((uintptr_t)pointer))) {
        if (pointer)
            deallocate_own(call, pointer);
        return;
    }
    if (has_limit())
        bytes_under_limit -= (ptrdiff_t)fresh_size(pointer);
    struct thread *self = call_enter(call);
    step_free_fresh(self, call->site, call->code, (uintptr_t)pointer);
    step_leave(self);
}

static void *fail_with(int error) {
    errno = error;
    return NULL;
}

// A block that moves shows up stale pointers, so one that shrinks is moved until the call is hot.
static bool resize_in_place(const struct call *call, void *old, size_t old_size, size_t size) {
    if (size <= LARGEST_SMALL_BLOCK || old_size <= LARGEST_SMALL_BLOCK ||
        (size < old_size && call->self && sampling_is_cold_alone(call->code)))
        return false;
    if (heap_holds((uintptr_t)old))
        return fresh_resize_in_place(old, size);
    size_t room = REAL(malloc_usable_size)(old);
    return size <= room && size > room / 2 &&
           reusable_add(&(struct block){(uintptr_t)old, size, call->site,
                                        .alloc_thread = call->self ? call->self->id : 0,
                                        .kind = BLOCK_REUSABLE});
}

// The allocator's own realloc would free before that could be logged. The copy is not logged as a
// read, which would order the free after the very uses that it endangers.
static void *reallocate(const struct call *call, void *old, size_t size) {
    size_t old_size;
    if (!old)
        return allocate(call, size, 0);
    if (!find_size(old, &old_size)) {
        if (reuses_heap()) {
            old_size = REAL(malloc_usable_size)(old);
        } else {
            call_blocks(call);
            call_resumes(call);
            return REAL(realloc)(old, size);
        }
    }
    if (resize_in_place(call, old, old_size, size))
        return old;
    bool grows = size > old_size && size > LARGEST_SMALL_BLOCK && size < SIZE_MAX / 2;
    void *moved = size ? allocate_fresh(call, size, 0, grows ? ALLOCATION_GROWS : 0) : NULL;
    if (size && !moved &&
        !(moved = allocate_own(call, size, grows ? size + size / 4 : size, 0, false)))
        return NULL;
    if (size)
        REAL(memcpy)(moved, old, size < old_size ? size : old_size);
    private_note_copy((uintptr_t)moved, smaller(size, old_size));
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
    void *pointer = allocate_fresh(&call, total, 0, ALLOCATION_ZEROED);
    return pointer ? pointer : allocate_own(&call, total, total, 0, true);
}

EXPORT void *realloc(void *pointer, size_t size) {
    struct call call = CALL();
    return reallocate(&call, pointer, size);
}

// As glibc's does, it calls whichever realloc the program has.
EXPORT void *reallocarray(void *pointer, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return fail_with(ENOMEM);
    return realloc(pointer, total);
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

// Since 2.38, glibc refuses an alignment that is no power of two. The allocator itself is asked.
EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    if (!alignment || alignment & (alignment - 1)) {
        void *trial = REAL(aligned_alloc)(alignment, alignment);
        if (!trial)
            return NULL;
        REAL(free)(trial);
    }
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
    size_t size;
    return find_size(pointer, &size) ? size : REAL(malloc_usable_size)(pointer);
}
