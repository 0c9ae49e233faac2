#include "runtime/core/thread.h"

#include "runtime/base/real.h"
#include "runtime/core/buffer.h"

#include <signal.h>
#include <string.h>

// A table of two regions with no cells, which has the two entries before it that the shadow's has.
static const uintptr_t no_regions[4];
#define UNRECORDED .epoch = NO_EPOCH, .region_shift = 63, .regions = no_regions + 2

__thread struct hook_state ufo_hot = {UNRECORDED};
struct thread_slot thread_slots[THREAD_SLOTS];

// The linker gathers every DEFINE_THREAD_STATE here.
extern struct state_layout layouts[] __asm__("__start_ufo_thread_states");
extern struct state_layout layouts_end[] __asm__("__stop_ufo_thread_states");

static struct {
    _Atomic(struct thread *) records;
    struct thread *spare, *by_index[THREAD_SLOTS];
    uint16_t record_count;
    uint32_t record_size, next_id, next_slot;
} threads;

// Alone on its cache line, as every step of every thread writes it. Time 1 is all that came before.
static struct { _Alignas(128) _Atomic uint32_t now; } steps = {1};

uint32_t thread_now(void) {
    return steps.now;
}

uint32_t thread_tick(void) {
    uint32_t time = atomic_fetch_add(&steps.now, 1) + 1;
    if (UNLIKELY(time >= MAX_TIME)) {
        steps.now = time = MAX_TIME;
        buffer_cut(time, 0);
    }
    return time;
}

void threads_start(void) {
    threads.next_slot = FIRST_SLOT;
    threads.record_size = HOOK_STATES_END;
    for (struct state_layout *layout = layouts; layout < layouts_end; layout++) {
        CHECK(layout->cleared <= layout->size && layout->alignment <= PAGE_BYTES);
        layout->offset = align_up(threads.record_size, layout->alignment);
        threads.record_size = layout->offset + layout->size;
    }
}

struct thread *thread_records(void) {
    return threads.records;
}

struct thread *thread_at(uint16_t index) {
    return threads.by_index[index % THREAD_SLOTS];
}

static struct thread *take_record(void) {
    struct thread *thread = threads.spare;
    if (thread) {
        threads.spare = thread->next_spare;
        REAL(memset)(&thread->id, 0, sizeof *thread - offsetof(struct thread, id));
        for (const struct state_layout *layout = layouts; layout < layouts_end; layout++)
            REAL(memset)((char *)thread + layout->offset, 0, layout->cleared);
        return thread;
    }
    // One slot stays free, for the first thread's change of slot.
    if (threads.record_count == THREAD_SLOTS - FIRST_SLOT - 1 ||
        !(thread = sys_reserve(align_up(threads.record_size, PAGE_BYTES), 0)))
        return NULL;
    thread->index = threads.record_count++;
    threads.by_index[thread->index] = thread;
    thread->next_record = threads.records;
    threads.records = thread;
    return thread;
}

// Slots are handed out in turn. Cells keep a thread's tag after it has ended, so the longer its
// slot stays unused, the better.
static void take_slot(struct thread *thread) {
    uint32_t slot;
    do {
        slot = threads.next_slot;
        threads.next_slot = slot + 1 < THREAD_SLOTS ? slot + 1 : FIRST_SLOT;
    } while (thread_slots[slot].thread);
    thread_slots[slot].id = thread->id;
    thread_slots[slot].since = thread_now() + 1;
    thread_slots[slot].thread = thread;
    thread->tag = (uint16_t)(slot << 2 | 3);
}

struct thread *thread_new(uint64_t key) {
    spin_acquire(&process.lock);
    struct thread *thread = threads.next_id < MAX_THREADS ? take_record() : NULL;
    if (thread) {
        thread->id = threads.next_id++;
        thread->key = key | 1;
        thread->time = 1;
        take_slot(thread);
    }
    spin_release(&process.lock);
    if (!thread)
        buffer_cut(thread_now() + 1, PROCESS_NO_MEMORY);
    return thread;
}

void thread_recycle(struct thread *thread) {
    spin_acquire(&process.lock);
    thread->system_id = 0;
    slot_of_tag(thread->tag)->thread = NULL;
    thread->next_spare = threads.spare;
    threads.spare = thread;
    spin_release(&process.lock);
}

void thread_set_hook_state(struct hook_state state) {
    struct thread *self = state.thread;
    state.is_known = ufo_hot.is_known = true;
    ufo_hot.thread = state.thread = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    ufo_hot = state;
    atomic_signal_fence(memory_order_seq_cst);
    ufo_hot.thread = self;
}

void thread_detach(void) {
    thread_set_hook_state((struct hook_state){UNRECORDED});
}

void thread_await_ufo(struct thread *self) {
    self->may_outrun_ufo = false;
    buffer_await_drain();
}

void thread_take_signals(struct thread *self) {
    uint64_t signals = atomic_exchange(&self->deferred_signals, 0);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

void threads_after_fork(void) {
    struct thread *self = ufo_hot.thread;
    for (uint32_t slot = FIRST_SLOT; slot < THREAD_SLOTS; slot++)
        if (thread_slots[slot].since && (!self || thread_slots[slot].thread != self))
            thread_slots[slot] = (struct thread_slot){.since = UINT32_MAX};
    for (struct thread *other = threads.records; other; other = other->next_record)
        other->system_id = other == self ? (int)SYS(gettid, 0) : 0;
    threads.next_id = self ? 1 : 0;
    if (self)
        self->id = slot_of_tag(self->tag)->id = 0;
}

void thread_change_slot(struct thread *self) {
    spin_acquire(&process.lock);
    struct thread_slot *old = slot_of_tag(self->tag);
    take_slot(self);
    *old = (struct thread_slot){.since = UINT32_MAX};
    spin_release(&process.lock);
}

struct thread *thread_refuse_entry(void) {
    if (ufo_hot.thread)
        buffer_count(COUNTER_SKIPPED);
    return NULL;
}
