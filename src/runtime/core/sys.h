// System calls and small tools for a guest: they leave errno alone, are not cancellation points,
// and never reach an interceptor. A failed call returns -errno.
#ifndef UFO_RUNTIME_SYS_H
#define UFO_RUNTIME_SYS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define EXPORT __attribute__((visibility("default")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define RELAXED memory_order_relaxed

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT };

long sys_call(long number, long a, long b, long c, long d, long e, long f);
#define SYS_ARGUMENTS(number, a, b, c, d, e, f, ...)                                               \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(name, ...) SYS_ARGUMENTS(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool sys_failed(long result) {
    return result < 0 && result > -4096;
}

// Zeroed address space that costs nothing until it is touched; NULL if there is none. A quarter of
// what `ulimit -v` allows is left to the program.
void *sys_reserve(size_t size, size_t alignment);
// Gives pages back, so that they read as zero. sys_remap gives back their page tables too.
void sys_discard(void *start, size_t size);
void sys_remap(void *start, size_t size);

// Faults pages in, which costs less in one go.
void sys_populate(void *start, size_t size);

// What `ulimit -v` allows; SIZE_MAX if there is no limit.
size_t sys_address_space(void);

// Whether a load from the page that holds this address would succeed.
bool sys_is_readable(const void *address);

int sys_open(const char *path, int flags);
// Reads up to `size` bytes of a file and returns how many; 0 if it cannot be read.
size_t sys_read_file(const char *path, void *buffer, size_t size);
void sys_warn(const char *message);

uint64_t sys_microseconds(void);
void sys_sleep(uint64_t microseconds);

// One turn of a wait for another thread: spins at first, then yields. `turn` counts from 0.
void sys_relax(unsigned turn);

// About a second. By then a lock's holder has jumped out of a signal handler, or was lost in a
// fork.
enum { ABANDONED_AFTER_TURNS = 10000 };

typedef atomic_bool spin_lock;
void spin_acquire(spin_lock *lock);
void spin_release(spin_lock *lock);

// Each appends to a NUL-terminated string in a buffer of `size` bytes, cutting it short if need be.
void text_append(char *buffer, size_t size, const char *text);
void text_append_number(char *buffer, size_t size, uint64_t number);
size_t text_length(const char *text);
bool text_starts_with(const char *text, const char *prefix);
// Reads a decimal or 0x number, after any spaces, and moves *text past it.
uint64_t text_number(const char **text);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t smaller(size_t one, size_t other) {
    return one < other ? one : other;
}

// Cuts the range from `start` to `end` at each multiple of `unit`, a power of two, and runs the
// next statement for each piece, from `first` up to `next`.
#define FOR_EACH_STRETCH(first, next, start, end, unit)                                            \
    for (uintptr_t first = (start), first##_limit = (end), next;                                   \
         next = smaller(align_up(first + 1, unit), first##_limit), first < first##_limit;          \
         first = next)

#endif
