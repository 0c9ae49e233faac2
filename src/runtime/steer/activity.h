// What each thread is up to, as far as the runtime can tell without asking the kernel: whether it
// makes progress, only spins, or waits. Threads note their own activity, and ring the supervisor's
// bell when it seems that none of them can run.
#ifndef UFO_RUNTIME_ACTIVITY_H
#define UFO_RUNTIME_ACTIVITY_H

#include "runtime/core/thread.h"

// A thread spins once it has read the same few words this often, with no store between.
enum { SPIN_REPEATS = 128, MOST_WORDS_IN_A_SPIN = 16 };

struct activity {
    uint64_t recent; // a bit for the hash of each word that it has read lately
    _Atomic uint32_t repeats, progress;
    uint32_t watched_from;    // `progress` when the hooks last began or ceased to watch the thread
    _Atomic uint32_t wakings; // how many of its waits have ended
    atomic_bool awaits_own;   // it waits for descriptors that only this process can make ready
};

THREAD_STATE(activity)

// How many threads are held. Spinning and progress are only watched while any is.
extern _Atomic uint32_t held_threads;

// In a light run, any change to this makes the hooks of every thread watch it again.
extern _Atomic uint32_t activity_watch;

// Call after the thread has marked itself as held, waiting or ended.
void activity_pauses(void);

static inline void activity_progresses(struct thread *self) {
    struct activity *own = activity(self);
    atomic_store_explicit(&own->repeats, 0, RELAXED);
    atomic_store_explicit(&own->progress, atomic_load_explicit(&own->progress, RELAXED) + 1,
                          RELAXED);
}

static inline void activity_repeats(struct thread *self, uint32_t times) {
    uint32_t before = atomic_load_explicit(&activity(self)->repeats, RELAXED);
    if (before >= SPIN_REPEATS)
        return;
    atomic_store_explicit(&activity(self)->repeats, before + times, RELAXED);
    if (before + times >= SPIN_REPEATS)
        activity_pauses();
}

// `word` stands for what is read: an address, or for an atomic operation the value there too.
static inline void activity_reads(struct thread *self, uint64_t word) {
    struct activity *own = activity(self);
    uint64_t bit = UINT64_C(1) << (hash_mix(0, word) >> 58);
    if (own->recent & bit) {
        activity_repeats(self, 1);
        return;
    }
    own->recent =
        (__builtin_popcountll(own->recent) < MOST_WORDS_IN_A_SPIN ? own->recent : 0) | bit;
    activity_progresses(self);
}

static inline bool activity_is_spinning(const struct thread *thread) {
    return activity(thread)->repeats >= SPIN_REPEATS;
}

// Whether the record is that of a thread which has been created and has not ended.
static inline bool thread_is_alive(const struct thread *thread) {
    return slot_of_tag(thread->tag)->thread == thread;
}

// Whether every thread is held, waiting or spinning. The kernel may know better.
bool activity_seems_still(void);
// A number that changes whenever some thread makes progress.
uint32_t activity_total_progress(void);
// One that changes whenever some thread ends a wait.
uint32_t activity_total_wakings(void);
// Makes spinning threads show again that they spin.
void activity_forget_spins(void);

// For the supervisor: read the bell, look around, and then sleep unless it has rung since.
uint32_t bell_count(void);
void bell_await(uint32_t count, uint64_t microseconds);
void bell_ring(void);

#endif
