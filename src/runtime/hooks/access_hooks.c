// The compiler's hooks for plain loads and stores. Every instrumented module links its own hidden
// copy, so the calls are direct. For a word that the thread owns, a hook takes no lock, makes no
// call and writes only that word's cell.
#include "runtime/core/context.h"
#include "runtime/core/process.h"
#include "runtime/memory/access.h"
#include "runtime/memory/readers.h"

#define HOOK __attribute__((aligned(32))) void
#define CODE ((uintptr_t)__builtin_return_address(0))

static inline bool stamp_if_owned(uintptr_t address, bool write, uintptr_t code) {
    struct cell *cell = shadow_peek(address);
    if (UNLIKELY(!cell) || UNLIKELY(!tag_allows(cell_tag(cell), ufo_hot.tag, write)))
        return false;
    cell_stamp(cell, ufo_hot.context, context_offset(code), write);
    return true;
}

__attribute__((noinline)) static void read_unowned(uintptr_t address, size_t size, uintptr_t code) {
    struct reader *reader =
        ufo_hot.tag ? reader_cached(ufo_hot.thread, address & -(uintptr_t)WORD_SIZE) : NULL;
    if (reader)
        cell_stamp(&reader->stamp, ufo_hot.context, context_offset(code), false);
    else if (ufo_process_is_recording)
        ufo_access(address, size, false, code);
}

static inline void access_word(uintptr_t address, size_t size, bool write, uintptr_t code) {
    if (LIKELY(stamp_if_owned(address, write, code)))
        return;
    if (!write)
        read_unowned(address, size, code);
    else if (ufo_process_is_recording)
        ufo_access(address, size, true, code);
}

// For an access that may cross into other words.
static inline void access_bytes(uintptr_t address, size_t size, bool write, uintptr_t code) {
    size_t reach = address % WORD_SIZE + size;
    if (reach <= WORD_SIZE)
        access_word(address, size, write, code);
    else if ((reach > 2 * WORD_SIZE || !stamp_if_owned(address, write, code) ||
              !stamp_if_owned(address + WORD_SIZE, write, code)) &&
             ufo_process_is_recording)
        ufo_access(address, size, write, code);
}

#define ALIAS(name, original) void name(uintptr_t) __attribute__((alias(#original)));

#define SIZED_HOOKS(size, aligned_access)                                                          \
    HOOK __tsan_read##size(uintptr_t address) {                                                    \
        aligned_access(address, size, false, CODE);                                                \
    }                                                                                              \
    HOOK __tsan_write##size(uintptr_t address) {                                                   \
        aligned_access(address, size, true, CODE);                                                 \
    }                                                                                              \
    HOOK __tsan_unaligned_read##size(uintptr_t address) {                                          \
        access_bytes(address, size, false, CODE);                                                  \
    }                                                                                              \
    HOOK __tsan_unaligned_write##size(uintptr_t address) {                                         \
        access_bytes(address, size, true, CODE);                                                   \
    }                                                                                              \
    HOOK __tsan_unaligned_read_write##size(uintptr_t address) {                                    \
        access_bytes(address, size, false, CODE);                                                  \
        access_bytes(address, size, true, CODE);                                                   \
    }                                                                                              \
    ALIAS(__tsan_read_write##size, __tsan_unaligned_read_write##size)                              \
    ALIAS(__tsan_volatile_read##size, __tsan_read##size)                                           \
    ALIAS(__tsan_volatile_write##size, __tsan_write##size)                                         \
    ALIAS(__tsan_unaligned_volatile_read##size, __tsan_unaligned_read##size)                       \
    ALIAS(__tsan_unaligned_volatile_write##size, __tsan_unaligned_write##size)

SIZED_HOOKS(1, access_word)
SIZED_HOOKS(2, access_word)
SIZED_HOOKS(4, access_word)
SIZED_HOOKS(8, access_word)
SIZED_HOOKS(16, access_bytes)

ALIAS(__tsan_vptr_read, __tsan_read8)

HOOK __tsan_vptr_update(uintptr_t address, void *value) {
    (void)value;
    access_word(address, sizeof value, true, CODE);
}

HOOK __tsan_read_range(uintptr_t address, size_t size) {
    if (size)
        access_bytes(address, size, false, CODE);
}

HOOK __tsan_write_range(uintptr_t address, size_t size) {
    if (size)
        access_bytes(address, size, true, CODE);
}
