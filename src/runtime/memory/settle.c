// A hook fires before its access, so what a store wrote, and whether a load met a racing store,
// is only known at the thread's next visit to the runtime.
#include "runtime/memory/access.h"

#include "runtime/heap/pages.h"
#include "runtime/steer/steer.h"

// gcc copies a struct by calling the write hook, then the read hook, and only then copying. So a
// write is sampled again after a read that follows it.
static void settle_write(struct thread *self, bool before_read) {
    struct pending *write = &self->pending_write;
    const struct cell *cell = shadow_peek(write->address);
    bool is_latest = cell_tag(cell) == CELL_LOGGED && cell->write_time == write->time;
    if (write->event && is_latest) {
        write->event->value = access_sample(write->address, write->size);
        write->event->flags |= FLAG_VALUE;
    }
    if (!before_read || !write->chances--)
        write->address = 0;
}

static void settle_read(struct thread *self) {
    struct pending *read = &self->pending_read;
    uintptr_t address = read->address;
    read->address = 0;
    if (access_sample(address, read->size) != read->value)
        access_echo(self, address, read->size, false);
}

void access_settle_slowly(struct thread *self, bool before_read) {
    if (self->passing)
        steer_passed(self);
    if (self->pending_write.address)
        settle_write(self, before_read);
    if (self->pending_read.address)
        settle_read(self);
    if (atomic_load_explicit(&self->contested, RELAXED))
        access_echo(self, atomic_exchange(&self->contested, 0), WORD_SIZE, false);
}
