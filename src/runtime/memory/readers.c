#include "runtime/memory/readers.h"

enum {
    MAX_READERS = 1 << 24,
    BATCH = PAGE_BYTES / sizeof(struct reader),
    LONGEST_LIST = 64, // so that a search stays short however many threads have come and gone
};

static struct reader *records;
static _Atomic uint32_t records_used = BATCH; // record 0 stands for none

bool readers_start(void) {
    return (records = sys_reserve(MAX_READERS * sizeof *records, 0));
}

// A late stamp may have overwritten the head of the list, so every link is checked.
static struct reader *follow(uintptr_t word, uint32_t link) {
    return link && link < MAX_READERS && records[link].word == word ? &records[link] : NULL;
}

struct reader *reader_find(struct thread *self, uintptr_t word, uint32_t list) {
    struct reader *reader = follow(word, list);
    for (int seen = 0; reader && seen <= LONGEST_LIST; seen++, reader = follow(word, reader->next))
        if (reader_is_own(self, reader, word))
            return *reader_cache_entry(self, word) = reader;
    return NULL;
}

bool readers_are_many(uintptr_t word, uint32_t list) {
    int length = 0;
    for (const struct reader *reader = follow(word, list); reader && length < LONGEST_LIST;
         reader = follow(word, reader->next))
        length++;
    return length == LONGEST_LIST;
}

static uint32_t new_batch(const struct thread *self) {
    if (records_used >= MAX_READERS - THREAD_SLOTS * BATCH)
        return 0;
    uint32_t first = atomic_fetch_add(&records_used, BATCH);
    for (uint32_t i = first; i < first + BATCH; i++) {
        records[i].next = i + 1 < first + BATCH ? i + 1 : 0;
        records[i].pool = self->pool;
    }
    return first;
}

uint32_t readers_add(struct thread *self, uintptr_t word, uint32_t list) {
    if (!self->spare_readers)
        self->spare_readers = atomic_exchange(&self->returned_readers, 0);
    if (!self->spare_readers && !(self->spare_readers = new_batch(self)))
        return 0;
    uint32_t link = self->spare_readers;
    struct reader *reader = &records[link];
    self->spare_readers = reader->next;
    reader->next = list;
    cell_set(&reader->stamp, (struct stamp){.tag = tag_in_mode(self->tag, MODE_READ)});
    atomic_store_explicit(&reader->word, word, memory_order_release);
    *reader_cache_entry(self, word) = reader;
    return link;
}

// A record goes back to its own thread, which may still be stamping it.
bool readers_pop(struct thread *self, uintptr_t word, uint32_t *list, struct stamp *stamp) {
    uint32_t link = *list;
    struct reader *reader = follow(word, link);
    if (!reader)
        return false;
    atomic_store_explicit(&reader->word, 0, memory_order_release);
    *stamp = cell_copy(&reader->stamp, cell_tag(&reader->stamp));
    *list = reader->next;
    if (reader->pool == self->pool) {
        reader->next = self->spare_readers;
        self->spare_readers = link;
        return true;
    }
    _Atomic uint32_t *returned = &thread_of_pool(reader->pool)->returned_readers;
    reader->next = *returned;
    while (!atomic_compare_exchange_weak(returned, &reader->next, link))
        continue;
    return true;
}
