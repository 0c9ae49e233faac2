// The streaming filter's shadow memory. For each live word it keeps the last write and a record of
// each thread's accesses, and it adds every reads-from edge to the order.
#ifndef UFO_PREDICT_ACCESSES_H
#define UFO_PREDICT_ACCESSES_H

#include "predict/events/interpreter.h"
#include "predict/order/order.h"

// A thread's use of a word.
struct word_use {
    uint32_t thread, position;
};

// The order must outlive them. `free_slot` frees what the caller has put in a word's slot.
struct accesses *accesses_new(struct order *order, GDestroyNotify free_slot);
void accesses_free(struct accesses *accesses);

// These fetch a word into the cache and then, if many threads use it, the record of an event's
// thread. In that case the second returns the word's slot, and otherwise NULL.
void accesses_prefetch(struct accesses *accesses, uint64_t address);
void *accesses_prefetch_record(struct accesses *accesses, const struct event *event);

// Takes in a READ or a WRITE.
void accesses_add(struct accesses *accesses, const struct event *event);
void accesses_add_summary(struct accesses *accesses, const struct event *event,
                          struct summary_times times);
// Takes in any other event with an address, and records it if it is a use. Returns the word's slot:
// a pointer that starts as NULL and is the caller's to set.
void **accesses_touch(struct accesses *accesses, const struct event *event);
// Records a lock call that begins a section. It is kept apart from the thread's later uses of the
// word, because holding the lock may protect those, but never this one.
void accesses_enter(struct accesses *accesses, const struct event *lock);

// Forgets a range. With a visitor, first passes it the uses that are on record there.
typedef void use_visitor(void *state, struct word_use use);
void accesses_drop(struct accesses *accesses, uint64_t address, uint64_t size, use_visitor *visit,
                   void *state);
// Passes on the uses of one word in the same way, and keeps them.
void accesses_visit(struct accesses *accesses, uint64_t address, use_visitor *visit, void *state);

// Whether the use must come before what the thread `freer` does next.
bool accesses_precede(const struct accesses *accesses, struct word_use use, uint32_t freer);

// The finished section on a lock that a use is in; NULL if there is none. A use that is itself an
// unlock still holds its lock, and one that is a lock does not yet.
static inline const struct section *section_of_use(const struct lock_history *lock,
                                                   struct word_use use) {
    return lock_history_find(lock, use.thread, use.position - 1);
}

#endif
