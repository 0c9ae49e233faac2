// Names each call stack by a 32-bit hash of its module-relative frames, so that a shadow cell can
// hold a whole stack, and a plan can name one in another run.
#ifndef UFO_RUNTIME_CONTEXT_H
#define UFO_RUNTIME_CONTEXT_H

#include "runtime/core/thread.h"

enum { FUNCTION_REACH = OFFSET_UNIT << 16 }; // the longest function whose sites can be told apart

bool context_start(void);

static inline uint64_t context_hash(uint32_t parent, uintptr_t caller, uintptr_t function) {
    return (caller ^ function << 20 ^ (uint64_t)parent << 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct context_entry *context_entry_for(struct thread *self, uint64_t hash) {
    return &self->contexts[hash >> (64 - CONTEXT_CACHE_BITS)];
}

static inline uint32_t context_key(uint64_t hash) {
    return (uint32_t)(hash >> (32 - CONTEXT_CACHE_BITS));
}

uint32_t context_lookup(uintptr_t caller, uintptr_t function, const char *interceptor);

// The context of a call from the innermost activation. `interceptor` is its name, or else NULL.
static inline uint32_t context_of_call(struct thread *self, uintptr_t caller, uintptr_t function,
                                       const char *interceptor) {
    uint64_t hash = context_hash(ufo_hot.context, caller, function);
    const struct context_entry *entry = context_entry_for(self, hash);
    return LIKELY(entry->key == context_key(hash)) ? entry->context
                                                   : context_lookup(caller, function, interceptor);
}

static inline void context_push(struct thread *self, uint32_t context, uintptr_t function,
                                const uintptr_t *outcall) {
    // The depth changes first, so that a signal handler's frames go above this one.
    uint32_t depth = ++ufo_hot.depth % MAX_CALL_DEPTH;
    atomic_signal_fence(memory_order_seq_cst);
    self->calls[depth] = (struct activation){context, (uint32_t)function, outcall};
    atomic_signal_fence(memory_order_seq_cst);
    ufo_hot.context = context;
    ufo_hot.function = (uint32_t)function;
}

static inline void context_pop(struct thread *self) {
    const struct activation *outer = &self->calls[--ufo_hot.depth % MAX_CALL_DEPTH];
    ufo_hot.context = outer->context;
    ufo_hot.function = outer->function;
}

// The entry hook's work when the thread or the context is new.
EXPORT void ufo_enter_function(uintptr_t caller, uintptr_t function, const uintptr_t *outcall);

static inline uint16_t context_offset(uintptr_t return_address) {
    return (uint16_t)(((uint32_t)return_address - ufo_hot.function) / OFFSET_UNIT);
}

// The site of a hook's call in the innermost activation.
static inline site_id context_site(uintptr_t return_address) {
    return site_make(ufo_hot.context, context_offset(return_address));
}

static inline bool context_holds(uintptr_t address) {
    return (uint32_t)address - ufo_hot.function < FUNCTION_REACH;
}

// The innermost activation's own call, when `caller` is in an uninstrumented library below it.
uintptr_t context_find_outcall(const struct thread *self, uintptr_t caller);

// Drops the activations that a jump to this stack pointer abandons, as longjmp does.
void context_unwind(struct thread *self, uintptr_t stack_pointer);

void context_define_slowly(struct thread *self, uint32_t context);

// Logs the definitions of a context and its parents, unless they are in the log already.
static inline void context_define(struct thread *self, uint32_t context) {
    if (UNLIKELY(self->defined[context % (sizeof self->defined / sizeof context)] != context))
        context_define_slowly(self, context);
}

// For a forked child, whose log starts empty.
void context_forget_definitions(void);

#endif
