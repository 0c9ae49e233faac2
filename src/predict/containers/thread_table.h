// An array with an entry for each of some threads, sorted by thread. Each entry starts with its
// thread, as a uint32_t. The threads of a pool have consecutive numbers, so an entry is mostly
// where its number suggests: it costs one cache miss, which a prefetch can hide.
#ifndef UFO_PREDICT_THREAD_TABLE_H
#define UFO_PREDICT_THREAD_TABLE_H

#include <glib.h>
#include <stdint.h>

// All zeros is an empty table. Every call is given the size of an entry.
struct thread_table {
    GArray *entries;
    char *data;     // a copy of the array's pointer
    uint32_t count; // and of its length
    uint32_t first; // the least thread
};

void thread_table_clear(struct thread_table *table);

// The last place at which the thread's entry can be. The table must not be empty.
static inline void *thread_table_guess(const struct thread_table *table, size_t size,
                                       uint32_t thread) {
    return table->data + MIN(thread - table->first, table->count - 1) * size;
}

void *thread_table_search(const struct thread_table *table, size_t size, uint32_t thread);

// NULL if there is none. An entry stays where it is until another is added or removed.
static inline void *thread_table_find(const struct thread_table *table, size_t size,
                                      uint32_t thread) {
    uint32_t *guess = table->count ? thread_table_guess(table, size, thread) : NULL;
    return !guess || *guess == thread ? guess : thread_table_search(table, size, thread);
}

// The thread must have no entry yet. The new one is zeros after its thread.
void *thread_table_add(struct thread_table *table, size_t size, uint32_t thread);
void thread_table_remove(struct thread_table *table, size_t size, uint32_t thread);

#endif
