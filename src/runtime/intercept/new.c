// Every operator new and delete. libstdc++'s would reach malloc anyway, but jemalloc's and
// tcmalloc's would not. The library's own still do the rare work: throwing, and forwarding to an
// operator or a malloc that the program has replaced.
#include "runtime/intercept/allocation.h"

#include <stdlib.h>

#define NOTHROW const void *tag

EXPORT void *_Znwm(size_t size);
EXPORT void *_Znam(size_t size);
EXPORT void *_ZnwmSt11align_val_t(size_t size, size_t alignment);
EXPORT void _ZdlPv(void *pointer);
EXPORT void _ZdaPv(void *pointer);
EXPORT void _ZdlPvSt11align_val_t(void *pointer, size_t alignment);

static bool is_ours(const void *function) {
    extern const char image_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char image_end[] __asm__("__etext") __attribute__((visibility("hidden")));
    return (const char *)function >= image_start && (const char *)function < image_end;
}

// A program with fixed addresses also has a stub for each function whose address it takes.
static bool program_defines_malloc(void) {
    static _Atomic enum { UNKNOWN, STUB, DEFINED } answer;
    if (LIKELY(is_ours(malloc)))
        return false;
    if (answer == UNKNOWN)
        answer = real_is_overridden(malloc) ? DEFINED : STUB;
    return answer == DEFINED;
}

static bool any_is_replaced(void) {
    return program_defines_malloc() || !is_ours(_Znwm) || !is_ours(_Znam) ||
           !is_ours(_ZnwmSt11align_val_t) || !is_ours(_ZdlPv) || !is_ours(_ZdaPv) ||
           !is_ours(_ZdlPvSt11align_val_t);
}

#define NEW(name, alignment, parameters, ...)                                                      \
    EXPORT void *name parameters {                                                                 \
        struct call call = CALL();                                                                 \
        void *pointer = any_is_replaced() ? NULL : allocate(&call, size, alignment);               \
        return pointer ? pointer : REAL_LATE(name)(size, ##__VA_ARGS__);                           \
    }

#define DELETE(name, parameters, ...)                                                              \
    EXPORT void name parameters {                                                                  \
        struct call call = CALL();                                                                 \
        if (any_is_replaced())                                                                     \
            REAL_LATE(name)(pointer, ##__VA_ARGS__);                                               \
        else                                                                                       \
            deallocate(&call, pointer);                                                            \
    }

// nw and dl are the operators for objects, na and da those for arrays.
#define OPERATORS(new, delete)                                                                     \
    NEW(_Z##new##m, 0, (size_t size))                                                              \
    NEW(_Z##new##mRKSt9nothrow_t, 0, (size_t size, NOTHROW), tag)                                  \
    NEW(_Z##new##mSt11align_val_t, alignment, (size_t size, size_t alignment), alignment)          \
    NEW(_Z##new##mSt11align_val_tRKSt9nothrow_t, alignment,                                        \
        (size_t size, size_t alignment, NOTHROW), alignment, tag)                                  \
    DELETE(_Z##delete##Pv, (void *pointer))                                                        \
    DELETE(_Z##delete##Pvm, (void *pointer, size_t size), size)                                    \
    DELETE(_Z##delete##PvRKSt9nothrow_t, (void *pointer, NOTHROW), tag)                            \
    DELETE(_Z##delete##PvSt11align_val_t, (void *pointer, size_t alignment), alignment)            \
    DELETE(_Z##delete##PvmSt11align_val_t, (void *pointer, size_t size, size_t alignment), size,   \
           alignment)                                                                              \
    DELETE(_Z##delete##PvSt11align_val_tRKSt9nothrow_t,                                            \
           (void *pointer, size_t alignment, NOTHROW), alignment, tag)

OPERATORS(nw, dl)
OPERATORS(na, da)
