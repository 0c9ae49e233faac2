// Must-happen-before, kept as vector clocks: for each position in a thread, how far each other
// thread has got by then in every schedule. The caller numbers the positions, from 1, and adds
// edges in recorded order.
//
// Unlike in happens-before, an unlock does not order the next lock, since another schedule may take
// the sections in another order. There is one rule for locks: a thread that holds a lock, and must
// follow part of another section on it, must follow all of that section.
#ifndef UFO_PREDICT_ORDER_H
#define UFO_PREDICT_ORDER_H

#include "predict/containers/containers.h"
#include "predict/order/clock.h"

#include <stdbool.h>

struct section {
    uint32_t lock, unlock;
    bool shared;
    bool is_outermost; // its thread held no lock after it
};

struct held {
    struct lock_history *history;
    uint32_t since;
    bool shared;
};

struct order_thread {
    struct clock *clock;
    GArray *past; // its earlier clocks
    GArray *held; // of struct held, in no order
    uint32_t last_unlock;
    // Unless its clock may reach into some critical section, the rule for locks has nothing to add.
    bool may_reach_into_section;
};

struct order {
    struct clock_family clocks;
    size_t most_parts; // past this, it forgets the older half of each thread's clocks
    uint32_t thread_count;
    bool forgets;
    struct order_thread *threads;
};

// With `forgets`, it drops old clocks and sections to keep its memory bounded. That can only lose
// order, never add any.
struct order *order_new(uint32_t threads, bool forgets);
void order_free(struct order *order);

// The latest position of `other` that the thread must now follow; 0 if none.
static inline uint32_t order_reach(const struct order *order, uint32_t thread, uint32_t other) {
    return thread == other ? UINT32_MAX
                           : clock_get(order->threads[thread].clock, order->clocks.height, other);
}

void order_add_slowly(struct order *order, uint32_t thread, uint32_t position, uint32_t other,
                      uint32_t earlier);

// From `position` on, the thread must follow position `earlier` of the other.
static inline void order_add(struct order *order, uint32_t thread, uint32_t position,
                             uint32_t other, uint32_t earlier) {
    if (order_reach(order, thread, other) < earlier)
        order_add_slowly(order, thread, position, other, earlier);
}

// Raises a clock, which the caller owns, to follow a position of a thread.
void order_gather(struct order *order, struct clock **clock, uint32_t thread, uint32_t position);
// From `position` on, the thread must follow all that a clock has gathered.
void order_add_gathered(struct order *order, uint32_t thread, uint32_t position,
                        struct clock *clock);

// These only read, so several threads may call them at once.
uint32_t order_reach_at(const struct order *order, uint32_t thread, uint32_t position,
                        uint32_t other);
// Raises each thread's element to what this position must follow, itself included.
void order_raise(const struct order *order, uint32_t thread, uint32_t position,
                 uint32_t *positions);

// The sections of one lock. The order keeps a reference while a thread holds the lock.
struct lock_history *lock_history_new(void);
struct lock_history *lock_history_retain(struct lock_history *history);
void lock_history_release(struct lock_history *history);

// These fetch what a thread's next lock will need into the cache. Call them in this order, a while
// apart.
void lock_history_prefetch_index(const struct lock_history *history, uint32_t thread);
void lock_history_prefetch_user(const struct lock_history *history, uint32_t thread);

// The thread's finished section on the lock that holds a position; NULL if there is none.
const struct section *lock_history_find(const struct lock_history *history, uint32_t thread,
                                        uint32_t position);

// NULL if the thread does not hold the lock.
struct held *order_held(const struct order *order, uint32_t thread,
                        const struct lock_history *history);

// Begin and end a critical section. Leave out the inner levels of a recursive lock.
void order_lock(struct order *order, struct lock_history *history, uint32_t thread,
                uint32_t position, bool shared);
void order_unlock(struct order *order, struct lock_history *history, uint32_t thread,
                  uint32_t position);

#endif
