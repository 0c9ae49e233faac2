// The compiler's hooks for plain loads and stores. Every instrumented module links its own hidden
// copy, so the calls are direct. For a word that the thread owns, a hook takes no lock, makes no
// call and writes only that word's cell.
#include "runtime/core/context.h"
#include "runtime/intercept/compiler.h"
#include "runtime/intercept/lives.h"
#include "runtime/memory/private.h"
#include "runtime/memory/readers.h"
#include "runtime/memory/sampling.h"
#include "runtime/steer/light.h"

#define HOOK __attribute__((aligned(64))) void
#define CODE ARCH_RETURN_ADDRESS()
// Unlike after UNLIKELY, the compiler still lays out what follows for speed.
#define SOMETIMES(condition) __builtin_expect_with_probability(condition, true, 0.4)

ALWAYS_INLINE bool record_if_allowed(union cell *cell, uintptr_t address, bool write,
                                     uintptr_t code) {
    uint16_t tag = cell_tag(cell);
    union cell *place = cell;
    if (UNLIKELY(!tag_allows(tag, ufo_hot.tag, write)) &&
        (write || !(place = reader_cached_record(tag, address))))
        return false;
    if (!tag_is_private(tag) && UNLIKELY(sampling_is_new(context_site(code))))
        return false;
    return cell_record(cell, tag, place, record_epoch(), ufo_hot.context, context_offset(code),
                       write);
}

// The rest of a hook for a word whose cell is not fresh. Each part is a function of its own, so
// that the commoner cases before it have no registers to save.
#define RECORDER(name, write)                                                                      \
    __attribute__((noinline)) static void name##_shared(uintptr_t address, size_t size,            \
                                                        union cell *cell, uintptr_t code) {        \
        if (UNLIKELY(!record_if_allowed(cell, address, write, code)))                              \
            ufo_access(address, size, write, code);                                                \
    }                                                                                              \
    __attribute__((noinline)) static void name(uintptr_t address, size_t size, union cell *cell,   \
                                               uintptr_t code) {                                   \
        uint16_t tag = cell_tag(cell);                                                             \
        if (tag + (MODE_WRITE - MODE_PRIVATE) != ufo_hot.tag)                                      \
            name##_shared(address, size, cell, code);                                              \
        else if (UNLIKELY(!cell_record_private(cell, tag, ufo_hot.context, context_offset(code),   \
                                               write)))                                            \
            ufo_access(address, size, write, code);                                                \
    }

RECORDER(finish_read, false)
RECORDER(finish_write, true)

// An impossible address faults here, as it was about to anyway.
ALWAYS_INLINE uintptr_t base_of(uintptr_t address) {
    return ufo_hot.regions[address >> ufo_hot.region_shift];
}

ALWAYS_INLINE union cell *cell_of(uintptr_t base, uintptr_t address) {
    union cell *cell = (union cell *)(base + (address & -(uintptr_t)WORD_SIZE) * 2);
    if (!cell)
        __builtin_unreachable();
    return cell;
}

ALWAYS_INLINE bool passes_lightly(const union cell *cell, uintptr_t address, uintptr_t code) {
    return LIKELY(light_lets_pass(ufo_hot.context + context_offset(code), cell, address));
}

ALWAYS_INLINE bool passes_without_cell(uintptr_t address, bool write, uintptr_t code) {
    if (LIKELY(private_is_fresh(ufo_hot.regions, address >> ufo_hot.region_shift, ufo_hot.epoch,
                                write)))
        return true;
    return ufo_hot.light.marks ? passes_lightly(NULL, address, code) : !ufo_process_is_recording;
}

// These are macros so that the return address, which a fresh cell does not need, is only loaded
// past that test.
#define ACCESS_WORD(address, size, write)                                                          \
    uintptr_t base = base_of(address);                                                             \
    if (SOMETIMES(!base)) {                                                                        \
        if (!passes_without_cell(address, write, CODE))                                            \
            ufo_access(address, size, write, CODE);                                                \
    } else if (SOMETIMES(!cell_is_fresh(cell_of(base, address), write))) {                         \
        if (!ufo_hot.light.marks)                                                                  \
            (write ? finish_write : finish_read)(address, size, cell_of(base, address), CODE);     \
        else if (!passes_lightly(cell_of(base, address), address, CODE))                           \
            ufo_access(address, size, write, CODE);                                                \
    }

#define IS_ALLOWED(address, write)                                                                 \
    ({                                                                                             \
        uintptr_t base = base_of(address);                                                         \
        UNLIKELY(!base) ? passes_without_cell(address, write, CODE)                                \
        : LIKELY(cell_is_fresh(cell_of(base, address), write)) ? true                              \
        : ufo_hot.light.marks ? passes_lightly(cell_of(base, address), address, CODE)              \
                              : record_if_allowed(cell_of(base, address), address, write, CODE);   \
    })

// For an access that may cross into other words.
#define ACCESS_BYTES(address, size, write)                                                         \
    if (UNLIKELY((address) % WORD_SIZE + (size) > 2 * WORD_SIZE || !IS_ALLOWED(address, write) ||  \
                 !IS_ALLOWED((address) + (size)-1, write)) &&                                      \
        ufo_process_is_recording)                                                                  \
    ufo_access(address, size, write, CODE)

#define ALIAS(name, original) void name(uintptr_t) __attribute__((alias(#original)));

#define SIZED_HOOKS(size, ALIGNED)                                                                 \
    HOOK __tsan_read##size(uintptr_t address) {                                                    \
        ALIGNED(address, size, false);                                                             \
    }                                                                                              \
    HOOK __tsan_write##size(uintptr_t address) {                                                   \
        ALIGNED(address, size, true);                                                              \
    }                                                                                              \
    HOOK __tsan_unaligned_read##size(uintptr_t address) {                                          \
        ACCESS_BYTES(address, size, false);                                                        \
    }                                                                                              \
    HOOK __tsan_unaligned_write##size(uintptr_t address) {                                         \
        ACCESS_BYTES(address, size, true);                                                         \
    }                                                                                              \
    HOOK __tsan_unaligned_read_write##size(uintptr_t address) {                                    \
        ACCESS_BYTES(address, size, false);                                                        \
        ACCESS_BYTES(address, size, true);                                                         \
    }                                                                                              \
    ALIAS(__tsan_read_write##size, __tsan_unaligned_read_write##size)                              \
    ALIAS(__tsan_volatile_read##size, __tsan_read##size)                                           \
    ALIAS(__tsan_volatile_write##size, __tsan_write##size)                                         \
    ALIAS(__tsan_unaligned_volatile_read##size, __tsan_unaligned_read##size)                       \
    ALIAS(__tsan_unaligned_volatile_write##size, __tsan_unaligned_write##size)

SIZED_HOOKS(1, ACCESS_WORD)
SIZED_HOOKS(2, ACCESS_WORD)
SIZED_HOOKS(4, ACCESS_WORD)
SIZED_HOOKS(8, ACCESS_WORD)
SIZED_HOOKS(16, ACCESS_BYTES)

ALIAS(__tsan_vptr_read, __tsan_read8)

HOOK __tsan_vptr_update(uintptr_t address, uintptr_t value) {
    if (UNLIKELY(!IS_ALLOWED(address, true)) && ufo_process_is_recording)
        ufo_vptr_update(address, value, CODE);
}

HOOK __tsan_read_range(uintptr_t address, size_t size) {
    if (size)
        ACCESS_BYTES(address, size, false);
}

HOOK __tsan_write_range(uintptr_t address, size_t size) {
    if (size)
        ACCESS_BYTES(address, size, true);
}
