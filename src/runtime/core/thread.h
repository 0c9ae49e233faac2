// The registry of threads. Each recorded thread has a record, which begins with a `struct thread`
// and goes on with the state that other modules declare with THREAD_STATE.
#ifndef UFO_RUNTIME_THREAD_H
#define UFO_RUNTIME_THREAD_H

#include "runtime/core/process.h"

#include <pthread.h>

// A slot is a small number for a thread that is alive. The lowest stand for states of a shadow
// cell.
enum { FIRST_SLOT = 2, THREAD_SLOTS = 1 << 14 };

// An epoch is the time of a thread's latest step, with this bit set. Each time belongs to one
// thread, so an epoch also identifies the thread. No other word of a program's cells has the bit.
#define EPOCH_BIT UINT32_C(0x80000000)
#define NO_EPOCH UINT32_MAX

// Where a thread is within the code of annotated locks, whose steps are not recorded.
struct lock_inside {
    uint8_t lock_calls; // that it is in; its atomics and futexes are left out
    int8_t muting;      // above 0, so are its other accesses and synchronisation
};

// Records are recycled and never unmapped, so any thread may look into any record.
struct thread { // NOLINT(clang-analyzer-optin.performance.Padding)
    struct thread *next_spare, *next_record;
    uint16_t index; // of the record
    // A word that another thread wrote as this one was reading it.
    _Atomic uintptr_t contested;

    // From here on, a recycled record is cleared. A new cache line keeps these from `contested`.
    _Alignas(64) uint32_t id;
    uint16_t tag;          // of the shadow cells that it owns
    uint64_t key;          // stands for the thread in every run
    _Atomic int system_id; // 0 unless the record is in use
    _Atomic uint32_t time; // of its latest step
    atomic_bool waiting;   // in a call that may block, so not in the middle of an access
    volatile bool busy;    // in the runtime; a signal handler must stay out
    atomic_bool is_held;   // asleep in the runtime, where signals have to be let through
    bool is_light; // it checks for faults, but keeps no access records and logs next to nothing
    bool steered;  // copies process.steered
    bool may_outrun_ufo; // it is to call buffer_await_drain() as it leaves the runtime
    struct lock_inside inside;
    _Atomic uint64_t deferred_signals; // blocked until it leaves the runtime
    uintptr_t stack_low, stack_high;
    site_id last_call; // its latest intercepted call, which is where it waits if it does
};

// A module keeps state for each thread by defining `struct NAME`, and then writing
//
//     THREAD_STATE(NAME)                   beside the type; gives `struct NAME *NAME(thread)`
//     DEFINE_THREAD_STATE(NAME, cleared);  in one source file
//
// The state starts as zeros. When a record is recycled, its first `cleared` bytes are zeroed again,
// and the rest passes on to the next thread. Thread-local variables would not do: they come out of
// the program's stacks, and other threads cannot reach them.
struct state_layout {
    uint32_t size, alignment, cleared;
    uint32_t offset; // in a record; set at start-up
};

#define THREAD_STATE(name)                                                                         \
    extern __attribute__((visibility("hidden"))) struct state_layout name##_layout;                \
    static inline struct name *name(const struct thread *thread) {                                 \
        return (struct name *)((uintptr_t)thread + name##_layout.offset);                          \
    }

#define DEFINE_THREAD_STATE(name, cleared)                                                         \
    __attribute__((section("ufo_thread_states"), used,                                             \
                   aligned(16))) struct state_layout name##_layout = {                             \
        sizeof(struct name), _Alignof(struct name), cleared, 0}

// The hooks are linked into users' programs, and a stored finding replays only with the very build
// that had it. So the tables that hooks read, and struct hook_state, stay where the first release
// put them. HOOK_STATE(NAME, AT, END) is THREAD_STATE for such a table, which is never cleared.
enum {
    LOAN_MARK_AT = 0xfc0,
    SAMPLING_AT = 0x1000,
    CONTEXT_CACHE_AT = 0x19000,
    READER_CACHE_AT = 0x59000,
    SHADOW_STACK_AT = 0x159000,
    HOOK_STATES_END = 0x199000,
};

#define HOOK_STATE(name, at, end)                                                                  \
    _Static_assert(sizeof(struct name) <= (end) - (at), "it overlaps the next table");             \
    static inline struct name *name(const struct thread *thread) {                                 \
        return (struct name *)((uintptr_t)thread + (at));                                          \
    }

// What the hooks of a light run need to let an access pass by themselves. See steer/light.h.
struct light_view {
    const uint8_t *marks; // by site, masked; NULL in any other run
    uint32_t mask;
    uint32_t watched; // the thread is being watched while this differs from *watch
    const _Atomic uint32_t *watch;
    uintptr_t heap_start, heap_size;
};

// An access may pass if its site's marks, read as a signed byte, come to at least this.
enum { LIGHT_MAY_PASS = 2 };

// All that the compiler's hooks need, in one thread-local variable so that one base reaches it.
struct hook_state {
    uint32_t context, function; // these copy the innermost shadow frame
    uint32_t time;              // of the thread's latest step
    // A re-run sends every access down the slow path, by setting these two to what no cell holds.
    uint32_t epoch;
    uint16_t tag;
    bool is_known;         // the thread is not to be adopted, even while `thread` is NULL
    uint32_t depth;        // of the shadow stack
    uint32_t region_shift; // this and the next copy the shadow's, or else find no cells
    const uintptr_t *regions;
    struct thread *thread; // NULL unless the thread is being recorded
    struct light_view light;
};

extern EXPORT __thread struct hook_state ufo_hot __attribute__((tls_model("initial-exec")));

// The thread that holds, or last held, a slot. Epochs from before `since` are not its own.
struct thread_slot {
    _Atomic(struct thread *) thread; // NULL once it has ended
    uint32_t id, since;
};

extern struct thread_slot thread_slots[THREAD_SLOTS];

// A thread's tag is its slot times four, plus three.
static inline struct thread_slot *slot_of_tag(uint16_t tag) {
    return &thread_slots[tag >> 2];
}

static inline bool thread_stack_holds(const struct thread *self, uintptr_t address) {
    return address >= self->stack_low && address < self->stack_high;
}

struct thread *thread_refuse_entry(void);
void thread_await_ufo(struct thread *self);
void thread_take_signals(struct thread *self);

// These two bracket any work on the runtime's shared state. NULL means that nothing is to be
// recorded: the thread is not, or a signal handler has interrupted the runtime.
static inline struct thread *thread_enter(void) {
    struct thread *self = ufo_hot.thread;
    if (UNLIKELY(!self || self->busy))
        return thread_refuse_entry();
    self->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    CHECK(slot_of_tag(self->tag)->thread == self);
    return self;
}

static inline void thread_leave(struct thread *self) {
    CHECK(self == ufo_hot.thread || !ufo_hot.thread);
    if (UNLIKELY(self->may_outrun_ufo))
        thread_await_ufo(self);
    atomic_signal_fence(memory_order_seq_cst);
    self->busy = false;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&self->deferred_signals, RELAXED)))
        thread_take_signals(self);
}

// Lays out the records. Call it before the first thread_new().
void threads_start(void);

// The process's clock, which counts the steps of all its threads. thread_tick() adds one.
uint32_t thread_now(void);
uint32_t thread_tick(void);

// A record with a new id and slot; NULL if there is no room.
struct thread *thread_new(uint64_t key);
void thread_recycle(struct thread *thread);

// Moves a thread to a new slot, so that the cells that it owned so far count as nobody's.
void thread_change_slot(struct thread *self);

// Replaces ufo_hot, so that a signal handler never finds `thread` set without the pointers after
// it.
void thread_set_hook_state(struct hook_state state);

// From now on the calling thread is not recorded.
void thread_detach(void);

// For a forked child, where only the calling thread is left.
void threads_after_fork(void);

// Every record ever made, linked by next_record; and one of them, by its index.
struct thread *thread_records(void);
struct thread *thread_at(uint16_t index);

#endif
