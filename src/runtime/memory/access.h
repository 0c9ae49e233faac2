// Records the program's loads and stores. Callers are inside thread_enter(), except where noted.
#ifndef UFO_RUNTIME_ACCESS_H
#define UFO_RUNTIME_ACCESS_H

#include "runtime/memory/transfer.h"

// What a hook calls when the cell does not allow its access. `code` is the hook's return address.
EXPORT void ufo_access(uintptr_t address, size_t size, bool write, uintptr_t code);

// An access of any length whose values are not known, such as memcpy's.
void access_range(struct thread *self, site_id site, uintptr_t code, uintptr_t address, size_t size,
                  bool write);

// Logs a one-word access that the thread is inferred to have made. It is no use of the memory.
void access_echo(struct thread *self, uintptr_t address, size_t size, bool write);

// The thread needs this memory to be live, but neither reads nor writes it.
void access_use(struct thread *self, site_id site, uintptr_t address);

// Checks a lock or the like before its use, and returns its CELL_OBJECT; NULL if there is none to
// be had. With *is_new the cell is still locked, and the caller must unlock it as CELL_OBJECT.
struct cell *access_object(struct thread *self, site_id site, uintptr_t address, bool *is_new);

// Whether memory may be used. If it is null or freed, reports the fault.
bool access_is_valid(struct thread *self, site_id site, uintptr_t address, size_t size, bool write);

// The stamp through which the thread may access a word with no event; NULL if there is none.
struct cell *access_allowing_stamp(struct thread *self, struct cell *cell, uint16_t tag,
                                   uintptr_t word, bool write);

void access_settle_slowly(struct thread *self, bool before_read);

static inline bool access_is_settled(const struct thread *self) {
    return !(self->pending_read.address | self->pending_write.address | self->passing |
             atomic_load_explicit(&self->contested, RELAXED));
}

// Completes the thread's earlier accesses. Call it before any other step, and before blocking.
static inline void access_settle(struct thread *self) {
    if (UNLIKELY(!access_is_settled(self)))
        access_settle_slowly(self, false);
}

// The range starts a new life: who touched it before is of no account.
void access_forget(struct thread *self, uintptr_t address, size_t size);

static inline uint64_t access_sample(uintptr_t address, size_t size) {
    switch (size) {
    case 1:
        return *(const volatile uint8_t *)address;
    case 2:
        return *(const volatile uint16_t *)address;
    case 4:
        return *(const volatile uint32_t *)address;
    default:
        return *(const volatile uint64_t *)address;
    }
}

#endif
