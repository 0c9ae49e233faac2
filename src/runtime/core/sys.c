#include "runtime/core/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum { RESERVE_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, SPINS_BEFORE_YIELD = 64 };

long sys_call(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
#error "port sys_call to this architecture"
#endif
}

// A core dump would walk terabytes of it, and huge pages would fill its holes.
static void mark_sparse(void *start, size_t size) {
    SYS(madvise, start, size, MADV_DONTDUMP);
    SYS(madvise, start, size, MADV_NOHUGEPAGE);
}

void *sys_reserve(size_t size, size_t alignment) {
    size_t slack = alignment > PAGE_BYTES ? alignment : 0;
    static _Atomic size_t reserved;
    size_t total = atomic_fetch_add(&reserved, size + slack) + size + slack;
    long start = total > sys_address_space() / 4 * 3
                     ? -ENOMEM
                     : SYS(mmap, 0, size + slack, PROT_READ | PROT_WRITE, RESERVE_FLAGS, -1, 0);
    if (sys_failed(start)) {
        reserved -= size + slack;
        return NULL;
    }
    mark_sparse((void *)start, size + slack);
    return (void *)align_up(start, slack ? slack : 1);
}

void sys_discard(void *start, size_t size) {
    SYS(madvise, start, size, MADV_DONTNEED);
}

void sys_remap(void *start, size_t size) {
    SYS(mmap, start, size, PROT_READ | PROT_WRITE, RESERVE_FLAGS | MAP_FIXED, -1, 0);
    mark_sparse(start, size); // with equal flags, the mappings merge again
}

void sys_populate(void *start, size_t size) {
    SYS(madvise, start, size, MADV_POPULATE_WRITE);
}

size_t sys_address_space(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur;
}

// The kernel reads the mask before it refuses the operation.
bool sys_is_readable(const void *address) {
    uintptr_t page = (uintptr_t)address & -(uintptr_t)PAGE_BYTES;
    return page && SYS(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != -EFAULT;
}

int sys_open(const char *path, int flags) {
    return (int)SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

size_t sys_read_file(const char *path, void *buffer, size_t size) {
    int file = sys_open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return 0;
    size_t total = 0;
    long count;
    while (total < size && (count = SYS(read, file, (char *)buffer + total, size - total)) > 0)
        total += count;
    SYS(close, file);
    return total;
}

void sys_warn(const char *message) {
    char line[512] = "ufo: ";
    text_append(line, sizeof line - 1, message);
    text_append(line, sizeof line, "\n");
    SYS(write, 2, line, text_length(line));
}

uint64_t sys_microseconds(void) {
    struct timespec now = {0};
    SYS(clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

void sys_sleep(uint64_t microseconds) {
    struct timespec length = {(time_t)(microseconds / 1000000),
                              (long)(microseconds % 1000000 * 1000)};
    SYS(nanosleep, &length);
}

void sys_relax(unsigned turn) {
    if (turn < SPINS_BEFORE_YIELD)
        __builtin_ia32_pause();
    else if (turn < 2 * SPINS_BEFORE_YIELD)
        SYS(sched_yield, 0);
    else
        sys_sleep(50);
}

void spin_acquire(spin_lock *lock) {
    for (unsigned turn = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); turn++)
        sys_relax(turn);
}

void spin_release(spin_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

size_t text_length(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

void text_append(char *buffer, size_t size, const char *text) {
    size_t length = text_length(buffer);
    while (*text && length + 1 < size)
        buffer[length++] = *text++;
    buffer[length] = '\0';
}

void text_append_number(char *buffer, size_t size, uint64_t number) {
    char digits[21] = "";
    char *first = &digits[sizeof digits - 1];
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    text_append(buffer, size, first);
}

bool text_starts_with(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++)
            return false;
    return true;
}

uint64_t text_number(const char **text) {
    const char *at = *text;
    while (*at == ' ')
        at++;
    bool hexadecimal = text_starts_with(at, "0x");
    uint64_t number = 0;
    for (at += hexadecimal ? 2 : 0;; at++) {
        if (*at >= '0' && *at <= '9')
            number = number * (hexadecimal ? 16 : 10) + (*at - '0');
        else if (hexadecimal && *at >= 'a' && *at <= 'f')
            number = number * 16 + (*at - 'a' + 10);
        else
            break;
    }
    *text = at;
    return number;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}
