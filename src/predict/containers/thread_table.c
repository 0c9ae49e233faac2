#include "predict/containers/thread_table.h"

#include "predict/containers/containers.h"

#include <string.h>

enum { FEW_GAPS = 4 };

void thread_table_clear(struct thread_table *table) {
    g_clear_pointer(&table->entries, g_array_unref);
    *table = (struct thread_table){0};
}

static uint32_t *entry_at(const struct thread_table *table, size_t size, size_t place) {
    return (uint32_t *)(table->data + place * size);
}

// Where the thread's entry is, or belongs.
static unsigned place_of(const struct thread_table *table, size_t size, uint32_t thread) {
    if (!table->count || thread <= table->first)
        return 0;
    unsigned limit = MIN(thread - table->first + 1, table->count);
    unsigned at = limit > FEW_GAPS && *entry_at(table, size, limit - FEW_GAPS) < thread
                      ? limit - FEW_GAPS
                      : 0;
    SKIP_WHILE(at, limit, *entry_at(table, size, middle) < thread);
    return at;
}

void *thread_table_search(const struct thread_table *table, size_t size, uint32_t thread) {
    unsigned at = place_of(table, size, thread);
    return at < table->count && *entry_at(table, size, at) == thread ? entry_at(table, size, at)
                                                                     : NULL;
}

static void refresh(struct thread_table *table) {
    table->data = table->entries->data;
    table->count = table->entries->len;
    table->first = table->count ? *(uint32_t *)table->data : 0;
}

void *thread_table_add(struct thread_table *table, size_t size, uint32_t thread) {
    assert(!thread_table_find(table, size, thread));
    unsigned at = place_of(table, size, thread);
    uint32_t entry[size / sizeof(uint32_t)];
    memset(entry, 0, size);
    entry[0] = thread;
    table->entries = table->entries ?: g_array_new(FALSE, FALSE, (unsigned)size);
    g_array_insert_vals(table->entries, at, entry, 1);
    refresh(table);
    return entry_at(table, size, at);
}

void thread_table_remove(struct thread_table *table, size_t size, uint32_t thread) {
    assert(thread_table_find(table, size, thread));
    g_array_remove_index(table->entries, place_of(table, size, thread));
    refresh(table);
}
