#include "runtime/step/step.h"

#include "runtime/core/context.h"
#include "runtime/heap/fresh.h"
#include "runtime/heap/mappings.h"
#include "runtime/heap/reusable.h"
#include "runtime/memory/loans.h"
#include "runtime/memory/private.h"
#include "runtime/memory/sampling.h"
#include "runtime/memory/sync.h"
#include "runtime/steer/activity.h"
#include "runtime/steer/steer.h"
#include "runtime/step/fault.h"

#define LARGEST_MAPPING ((size_t)1 << 36) // a larger one only reserves address space

void step_tell_steering(struct thread *self, bool has_taken_effect) {
    steer_after(self, has_taken_effect);
}

void step_waits(struct thread *self, bool awaits_own) {
    steer_waits(self, awaits_own);
}

void step_resumes(struct thread *self) {
    steer_resumes(self);
}

void step_yields(struct thread *self) {
    steer_yields(self);
}

// Stage 2. This is the one place at which a thread can be held.
static void ask_steering(struct thread *self, const struct next_step *step) {
    struct block freed;
    if (steer_before(self, step, &freed))
        fault_report_on(self, life_fault(life_kind_of(freed.life)), step->site, step->address, 1,
                        step->kind == EVENT_WRITE, &freed);
}

inline void step_begin(struct thread *self, enum event_kind kind, site_id site, uintptr_t address) {
    step_flush(self);
    loans_note_use(self, address, 1);
    if (UNLIKELY(self->steered))
        ask_steering(self, &(struct next_step){kind, site, .address = address});
}

static bool require_live(struct thread *self, enum memory_state state, site_id site,
                         uintptr_t address, size_t size, bool write) {
    if (UNLIKELY(state == MEMORY_NULL || state == MEMORY_FREED))
        fault_report(self, state == MEMORY_NULL ? FAULT_NULL_DEREFERENCE : FAULT_USE_AFTER_FREE,
                     site, address, size, write);
    return state == MEMORY_LIVE;
}

bool step_check(struct thread *self, site_id site, uintptr_t address, size_t size, bool write) {
    return require_live(self, memory_state_at(address), site, address, size, write);
}

static bool would_fault(uintptr_t address) {
    return address < NULL_REACH || memory_is_freed(address);
}

// Outside a re-run, access_perform() does the flush, and only if the access needs an event.
ALWAYS_INLINE void perform(struct thread *self, struct memory_access *access, uintptr_t code) {
    loans_note_use(self, access->address, access->size);
    if (UNLIKELY(self->steered)) {
        steer_after(self, true);
        access_flush(self, !access->writes);
        ask_steering(self, &(struct next_step){access->writes ? EVENT_WRITE : EVENT_READ,
                                               access->site, .address = access->address});
        if (self->is_light) {
            // Cells that are made here would send the hooks to the runtime from then on.
            if (access->size && would_fault(access->address))
                step_check(self, access->site, access->address, access->size, access->writes);
            return;
        }
    }
    uintptr_t address = 0;
    enum memory_state state =
        access->size ? access_perform(self, access, code, &address) : MEMORY_LIVE;
    require_live(self, state, access->site, address, access->size, access->writes);
}

void step_range(const struct call *call, uintptr_t address, size_t size, bool write) {
    if (call->self && call->self->is_light && !would_fault(address) &&
        !steer_minds(call->self, call->site, address, write))
        return;
    struct memory_access access = {call->site, address, size, .reads = !write, .writes = write};
    UNLESS_MUTED (self, call)
        if (address + size > address) {
            access.cold =
                sampling_take_new(call->site) && size <= LONGEST_COLD_RANGE && process.threaded;
            perform(self, &access, call->code);
        }
}

__attribute__((noinline)) static void enter_and_perform(uintptr_t address, size_t size, bool write,
                                                        uintptr_t code) {
    struct thread *self = thread_enter();
    if (!self)
        return;
    struct memory_access access = {context_site(code), address, size, .reads = !write,
                                   .writes = write};
    if (size && !(size & (size - 1)) && address % WORD_SIZE + size <= WORD_SIZE)
        access.flags = FLAG_VALUE;
    perform(self, &access, code);
    step_leave(self);
}

// A re-run sends every access down the slow path. Most are of no interest to the plan, and need
// only the access record that the hook would have left.
static bool record_unplanned(struct thread *self, site_id site, uintptr_t address, bool write) {
    union cell *cell = shadow_peek(address);
    if (access_is_pending(self) || steer_minds(self, site, address, write))
        return false;
    if (!cell)
        return private_is_fresh(shadow.regions, address >> SMALL_REGION_SHIFT, record_epoch(),
                                write);
    return (tag_is_private(cell_tag(cell)) || !sampling_is_new(site)) &&
           range_record_word(self, cell, address, site, write);
}

void step_access(struct thread *self, uintptr_t address, size_t size, bool write, uintptr_t code) {
    bool is_left_out = self->is_light ? !steer_minds(self, context_site(code), address, write)
                                      : self->inside.muting > 0;
    if (is_left_out && !would_fault(address))
        return;
    bool is_steered_word =
        self->steered && !self->is_light && size && address % WORD_SIZE + size <= WORD_SIZE;
    if (!is_steered_word || !record_unplanned(self, context_site(code), address, write))
        enter_and_perform(address, size, write, code);
}

void step_use(const struct call *call, const volatile void *address) {
    UNLESS_MUTED (self, call) {
        step_begin(self, EVENT_USE, call->site, (uintptr_t)address);
        if (step_check(self, call->site, (uintptr_t)address, 1, false) && !self->is_light)
            access_use(self, call->site, (uintptr_t)address);
    }
}

union cell *step_sync(struct thread *self, enum event_kind kind, site_id site, uintptr_t address,
                      bool *is_new) {
    step_begin(self, kind, site, address);
    union cell *cell = shadow_peek(address);
    if (LIKELY(cell && sync_is_known(cell, cell_tag(cell))))
        return cell;
    bool is_wanted = step_check(self, site, address, 1, false) && process.threaded;
    return is_wanted ? sync_introduce(self, site, address, is_new) : NULL;
}

void step_begin_atomic(struct atomic_operation *operation, const struct call *call,
                       const volatile void *address, size_t size, bool reads, bool may_write) {
    uintptr_t start = (uintptr_t)address, room = WORD_SIZE - start % WORD_SIZE;
    site_id site = call->site ? call->site : context_site(call->code);
    bool passes = ufo_hot.light.marks && call->self && steer_passes_atomic(call->self, site, start);
    struct thread *self = operation->self = passes ? NULL : call_enter(call);
    if (!self)
        return;
    step_flush(self);
    loans_note_use(self, start, size);
    if (UNLIKELY(self->steered))
        ask_steering(self, &(struct next_step){reads ? EVENT_READ : EVENT_WRITE, site, start,
                                               .is_atomic = true});
    if (!step_check(self, site, start, size, may_write) || self->is_light ||
        self->inside.lock_calls) {
        step_leave(self);
        operation->self = NULL;
        return;
    }
    // The cell of a wide atomic's first word stands for all of it.
    operation->code = call->code;
    operation->access =
        (struct memory_access){site, start, smaller(size, room), reads,
                               .flags = FLAG_ATOMIC | (size <= room ? FLAG_VALUE : 0)};
    operation->run = access_lock_atomic(self, &operation->access);
}

void step_end_atomic(struct atomic_operation *operation, uint64_t before, uint64_t after,
                     bool wrote) {
    struct thread *self = operation->self;
    if (!self)
        return;
    operation->access.writes = wrote;
    operation->access.before = before;
    operation->access.after = after;
    access_finish_atomic(self, &operation->access, &operation->run, operation->code);
    if (UNLIKELY(self->steered))
        steer_after(self, true);
    thread_leave(self);
}

// A held thread may be about to use any block that is freed meanwhile.
inline bool step_may_recycle(const struct thread *self) {
    return self && !(self->steered && atomic_load_explicit(&held_threads, RELAXED));
}

void step_free_fresh(struct thread *self, site_id site, uintptr_t code, uintptr_t start) {
    if (self)
        step_begin(self, EVENT_FREE, site, start);
    struct block block;
    bool was_live = fresh_free(self, site, code, start, step_may_recycle(self), &block);
    if (UNLIKELY(self && !was_live))
        fault_report(self, FAULT_DOUBLE_FREE, site, start, 0, true);
    else if (UNLIKELY(self && self->steered))
        steer_freed(self, &block);
}

void step_allocate(struct thread *self, enum block_kind kind, site_id site, uintptr_t code,
                   uintptr_t start, size_t size) {
    if (size > LARGEST_MAPPING)
        return;
    struct block block = {start, size, site, .alloc_thread = self ? self->id : 0, .kind = kind};
    bool is_steered = self && self->steered;
    if (is_steered && kind == BLOCK_POOL_CHUNK)
        ask_steering(self, &(struct next_step){EVENT_REUSE, site, start, .size = size});
    steer_allocated(&block);
    if (reusable_begin(self, &block, code) && is_steered)
        steer_after(self, true);
}

void step_map_file(uintptr_t start, size_t size) {
    steer_allocated(&(struct block){start, size, .kind = BLOCK_MAPPING});
}

// Returns whether the memory may be given back.
static bool end_generation(struct thread *self, struct block *block, site_id site, uintptr_t code) {
    bool is_logged = self && process.threaded &&
                     (block->kind != BLOCK_REUSABLE || block_free_matters(self, block, code));
    if (is_logged)
        block_log_free(self, block, site);
    block->free_site = site;
    block->free_thread = self ? self->id : 0;
    bool is_kept = self && steer_freed(self, block);
    reusable_end(self, block, is_logged, is_kept);
    return !is_kept;
}

bool step_free_reusable(struct thread *self, enum block_kind kind, site_id site, uintptr_t code,
                        uintptr_t start) {
    if (self)
        step_begin(self, EVENT_FREE, site, start);
    struct block block;
    if (!reusable_find(start, kind, site ? site : site_make(1, 0), self ? self->id : 0, &block))
        return true;
    if (!block.free_site)
        return end_generation(self, &block, site, code);
    // The table is out of date if the allocator has handed the memory out again through a call that
    // is not intercepted. So a second free counts only if the shadow agrees.
    const union cell *cell = shadow_peek(start);
    if (!self || !(kind == BLOCK_POOL_CHUNK || (cell && cell_tag(cell) == CELL_FREED)))
        return true;
    fault_report_on(self, FAULT_DOUBLE_FREE, site, start, 0, true, &block);
    return false;
}

bool step_unmap(struct thread *self, site_id site, uintptr_t start, size_t size) {
    bool may_go = true;
    struct block part;
    while (mappings_take(start, align_up(start + size, PAGE_BYTES), &part))
        if (self && site)
            may_go &= end_generation(self, &part, site, 0);
    return may_go;
}
