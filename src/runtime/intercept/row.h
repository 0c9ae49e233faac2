// Declares a regular interceptor as one row: its signature, what it does before the real call, and
// what it does after. Both steps are expressions that see `call` and the parameters; the second
// also sees `result`.
//
// A range whose length is known goes before the call, so that nobody can see the call's effect and
// free the memory first. One whose length the call finds out goes after it.
#ifndef UFO_RUNTIME_ROW_H
#define UFO_RUNTIME_ROW_H

#include "runtime/intercept/call.h"
#include "runtime/memory/sampling.h"
#include "runtime/steer/light.h"

#include <string.h>
#include <wchar.h>

#define UNPACK(...) __VA_ARGS__

// The parentheses keep libc's macros away from the name, such as memchr's from glibc 2.43 on.
#define INTERCEPT_WITH(lookup, type, name, parameters, arguments, before, after)                   \
    EXPORT type(name) parameters {                                                                 \
        __auto_type real = lookup;                                                                 \
        if (!ufo_hot.thread)                                                                       \
            return real arguments;                                                                 \
        UNUSED struct call call = CALL();                                                          \
        before;                                                                                    \
        type result = real arguments;                                                              \
        after;                                                                                     \
        return result;                                                                             \
    }

#define INTERCEPT(type, name, ...) INTERCEPT_WITH(REAL(name), type, name, __VA_ARGS__)

#define INTERCEPT_VOID(name, parameters, arguments, before, after)                                 \
    EXPORT void(name) parameters {                                                                 \
        struct call call = CALL();                                                                 \
        before;                                                                                    \
        REAL(name) arguments;                                                                      \
        after;                                                                                     \
    }

// For a call that may block, or that stores before its stores can be logged. Either way, the
// thread's last access has to be sampled first.
#define BLOCKING(type, name, parameters, arguments, before, after)                                 \
    INTERCEPT(type, name, parameters, arguments, (before, call_blocks(&call)),                     \
              (call_resumes(&call), after))

// BLOCKING, for a call and its form under _FORTIFY_SOURCE, if that takes the buffer's size last.
#define AND_FORTIFIED(type, name, parameters, arguments, before, after)                            \
    BLOCKING(type, name, parameters, arguments, before, after)                                     \
    BLOCKING(type, __##name##_chk, (UNPACK parameters, size_t whole), (UNPACK arguments, whole),   \
             before, after)

#define NOTHING ((void)0)
#define WHEN(condition, step) ((condition) ? (void)(step) : NOTHING)
#define READS(address, size) touches(&call, address, size, false)
#define WRITES(address, size) touches(&call, address, size, true)
#define READS_TEXT(text) reads_text(&call, text, SIZE_MAX)

// For what the program may leave out, and for what the kernel refuses with EFAULT.
#define MAY_READ(address, size) WHEN(!is_null(address), READS(address, size))
#define MAY_WRITE(address, size) WHEN(!is_null(address), WRITES(address, size))
#define MAY_READ_TEXT(text) may_read_text(&call, text)

// Reports a null pointer before the real call crashes on it.
#define NEEDS(address) WHEN(UNLIKELY(is_null(address)), READS(address, 1))

// The spaces of call_key().
enum key_space {
    KEY_CHANNEL = 1,
    KEY_EPOLL,
    KEY_SIGNAL,
    KEY_FUTEX,
    KEY_OPENMP,
    KEY_ANNOTATED_LOCK,
};

static inline bool is_null(const volatile void *address) {
    return (uintptr_t)address < NULL_REACH;
}

// call_reads or call_writes, but as fast as a hook for the leading words that the thread owns.
ALWAYS_INLINE void touches(const struct call *call, const volatile void *address, size_t size,
                           bool write) {
    uintptr_t at = (uintptr_t)address, end = at + size;
    if (call->self && ufo_hot.tag && !sampling_is_new(call->site))
        at = range_record(call->self, call->site, at, end, write);
    else if (ufo_hot.light.marks &&
             light_lets_pass(site_context(call->site) + site_offset(call->site), shadow_peek(at),
                             at))
        return;
    if (at < end) {
        struct call copy = *call; // so that the original can stay in registers
        (write ? call_writes : call_reads)(&copy, (const void *)at, end - at);
    }
}

// How much of a string of this length a call reads if it stops at the NUL or at `limit`.
static inline size_t with_terminator(size_t length, size_t limit) {
    return length < limit ? length + 1 : limit;
}

// Each logs the read of a string of at most `limit` characters, and returns its length.
size_t reads_text(const struct call *call, const char *text, size_t limit);
size_t reads_wide_text(const struct call *call, const wchar_t *text, size_t limit);

// The kernel answers a bad pointer with EFAULT, so the runtime must not crash on one first. False
// if the call is not being recorded.
bool is_readable(const struct call *call, const void *start, size_t size);
// Logs the read of as much of a string as can be read.
void may_read_text(const struct call *call, const char *text);

void writes_text(const struct call *call, const char *text);

// Flushes the thread's pending access, before a call that may change or unmap its memory.
static inline void call_flushes(const struct call *call) {
    IN_RUNTIME (self, call)
        step_flush(self);
}

#endif
