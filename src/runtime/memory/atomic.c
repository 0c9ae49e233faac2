#include "runtime/memory/atomic.h"

#include "runtime/core/context.h"
#include "runtime/heap/pages.h"
#include "runtime/memory/access.h"
#include "runtime/memory/heat.h"
#include "runtime/steer/steer.h"

void atomic_begin(struct atomic_operation *operation, site_id site, uintptr_t code,
                  const volatile void *address, size_t size, bool reads, bool may_write) {
    struct thread *self = operation->self = thread_enter();
    if (!self)
        return;
    uintptr_t start = (uintptr_t)address, word = start & -(uintptr_t)WORD_SIZE;
    site = site ? site : context_site(code);
    access_settle(self);
    if (UNLIKELY(self->steered))
        steer_before(self, reads ? EVENT_READ : EVENT_WRITE, site, start);
    if (!access_is_valid(self, site, start, size, may_write)) {
        thread_leave(self);
        operation->self = NULL;
        return;
    }
    // The cell of a wide atomic's first word stands for all of it.
    bool fits = start + size <= word + WORD_SIZE;
    operation->code = code;
    operation->access = (struct access){site, start, fits ? size : word + WORD_SIZE - start, reads,
                                        .flags = FLAG_ATOMIC | (fits ? FLAG_VALUE : 0)};
    struct cell *cell = shadow_peek(word);
    if (cell_tag(cell) == CELL_UNTOUCHED)
        page_touch(self, word, false);
    access_sample(start, 1); // if this faults, no cell is left locked
    operation->run = (struct run){word, 1, cell, cell_lock(cell)};
}

static bool stamp_if_owned(struct thread *self, const struct access *access,
                           const struct run *run) {
    struct cell *stamp =
        access_allowing_stamp(self, run->cells, run->old.tag, run->word, access->writes);
    if (stamp)
        cell_stamp(stamp, site_context(access->site), site_offset(access->site), access->writes);
    return stamp;
}

void atomic_end(struct atomic_operation *operation, uint64_t before, uint64_t after, bool wrote) {
    struct thread *self = operation->self;
    if (!self)
        return;
    struct access *access = &operation->access;
    const struct run *run = &operation->run;
    access->writes = wrote;
    access->before = before;
    access->after = after;
    if (run->old.tag == CELL_FREED || stamp_if_owned(self, access, run)) {
        cell_unlock(run->cells, run->old.tag);
    } else {
        access->cold = heat_is_cold(self, operation->code);
        transfer(self, access, run);
        if (UNLIKELY(self->passing))
            steer_passed(self);
    }
    thread_leave(self);
}
