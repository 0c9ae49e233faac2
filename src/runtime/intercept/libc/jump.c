// Jumps that leave functions without their exit hooks running, and switches between stacks.
#include "runtime/intercept/libc/row.h"

#include <setjmp.h>
#include <ucontext.h>

// glibc hides the stack pointer by mixing it with a secret of the process and rotating it.
static uintptr_t stack_pointer_of(const struct __jmp_buf_tag *target) {
    enum { STACK_POINTER = 6, ROTATION = 17 };
    uintptr_t hidden = target->__jmpbuf[STACK_POINTER], secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    return (hidden >> ROTATION | hidden << (64 - ROTATION)) ^ secret;
}

static void jump_to(uintptr_t stack_pointer) {
    struct thread *self = ufo_hot.thread;
    if (!self)
        return;
    context_unwind(self, stack_pointer);
    // A signal handler may be leaving a blocking call, a hold or the runtime itself for good.
    atomic_store_explicit(&self->is_held, false, RELAXED);
    atomic_store_explicit(&self->waiting, false, RELAXED);
    thread_leave(self);
}

#define JUMP(name)                                                                                 \
    EXPORT void name(struct __jmp_buf_tag target[1], int value) {                                  \
        jump_to(stack_pointer_of(target));                                                         \
        REAL(name)(target, value);                                                                 \
        __builtin_unreachable();                                                                   \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)

EXPORT int setcontext(const ucontext_t *target) {
    jump_to(target->uc_mcontext.gregs[REG_RSP]);
    return REAL(setcontext)(target);
}

// Not inlined, since the caller may have resumed in another thread.
__attribute__((noinline)) static void set_calls(const struct activation *calls, uint32_t count) {
    struct thread *self = thread_self();
    if (!self)
        return;
    ufo_hot.depth = ufo_hot.context = ufo_hot.function = 0;
    for (uint32_t i = 0; i < count; i++)
        context_push(self, calls[i].context, calls[i].function, calls[i].outcall);
}

// A coroutine keeps its calls on its own stack while it is suspended, and a new one has none.
EXPORT int swapcontext(ucontext_t *current, const ucontext_t *target) {
    enum { MAX_KEPT_CALLS = 128 };
    struct call call = CALL();
    if (!call.self)
        return REAL(swapcontext)(current, target);
    uint32_t count = smaller(ufo_hot.depth, MAX_KEPT_CALLS);
    struct activation calls[count + 1];
    for (uint32_t i = 0; i < count; i++)
        calls[i] = call.self->calls[(ufo_hot.depth - count + 1 + i) % MAX_CALL_DEPTH];
    settle(&call);
    set_calls(NULL, 0);
    int result = REAL(swapcontext)(current, target);
    set_calls(calls, count);
    return result;
}
