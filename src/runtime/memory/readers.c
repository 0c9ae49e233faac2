#include "runtime/memory/readers.h"

#include "runtime/core/buckets.h"

enum {
    MAX_SHEETS = 1 << 22,
    BATCH = 15,
    BUCKETS = 1 << 18,
    MOST_READERS = 64, // so that a search stays short however many threads have come and gone
};

static bucket *buckets;
static struct sheet *sheets;
static uint32_t sheet_limit;
static _Atomic uint32_t sheets_used = 1; // sheet 0 stands for none

bool readers_start(void) {
    size_t affordable = sys_address_space() / 32 / sizeof *sheets;
    sheet_limit = affordable < MAX_SHEETS ? affordable : MAX_SHEETS;
    buckets = sys_reserve(BUCKETS * sizeof *buckets, 0);
    sheets = sys_reserve(align_up(sheet_limit * sizeof *sheets, PAGE_BYTES), 0);
    return buckets && sheets;
}

// Another thread may have held a bucket. The child's history starts anew, so it needs no readers.
void readers_after_fork(void) {
    sys_discard((void *)buckets, BUCKETS * sizeof *buckets);
}

static bucket *bucket_of(uintptr_t word) {
    uintptr_t number = word / SHEET_REACH;
    return &buckets[(number + number / BUCKETS * 0x9e37) % BUCKETS];
}

static bool covers(const struct sheet *sheet, uintptr_t word) {
    return (sheet->key ^ word) % ((uintptr_t)1 << ADDRESS_BITS) < SHEET_REACH;
}

static struct sheet *find(uintptr_t key, uint32_t list) {
    while (list && sheets[list].key != key)
        list = sheets[list].next;
    return list ? &sheets[list] : NULL;
}

struct cell *reader_find(struct thread *self, uintptr_t word) {
    struct sheet *sheet = sheet_cached(self, word);
    if (!sheet) {
        uint32_t list = bucket_lock(bucket_of(word));
        sheet = *sheet_cache_entry(self, word) = find(sheet_key(self->tag, word), list);
        bucket_unlock(bucket_of(word), list);
    }
    return sheet ? sheet_stamp(sheet, word) : NULL;
}

static uint32_t new_batch(const struct thread *self) {
    uint32_t first =
        sheets_used < sheet_limit ? atomic_fetch_add(&sheets_used, BATCH) : sheet_limit;
    if (first + BATCH > sheet_limit)
        return 0;
    for (uint32_t i = first; i < first + BATCH; i++) {
        sheets[i].next = i + 1 < first + BATCH ? i + 1 : 0;
        sheets[i].pool = self->pool;
    }
    return first;
}

static struct sheet *new_sheet(struct thread *self, uintptr_t key, uint32_t *list) {
    if (!self->spare_sheets)
        self->spare_sheets = atomic_exchange(&self->returned_sheets, 0);
    if (!self->spare_sheets && !(self->spare_sheets = new_batch(self)))
        return NULL;
    uint32_t link = self->spare_sheets;
    struct sheet *sheet = &sheets[link];
    self->spare_sheets = sheet->next;
    sheet->next = *list;
    sheet->key = key;
    *list = link;
    return sheet;
}

static void drop_sheet(uint32_t *link) {
    uint32_t dropped = *link;
    struct sheet *sheet = &sheets[dropped];
    *link = sheet->next;
    sheet->key = 0;
    _Atomic uint32_t *returned = &thread_of_pool(sheet->pool)->returned_sheets;
    sheet->next = *returned;
    while (!atomic_compare_exchange_weak(returned, &sheet->next, dropped))
        continue;
}

static void remove_stamp(struct thread *self, struct sheet *sheet, uintptr_t word,
                         reader_visitor *visit, bool overwriting) {
    struct cell *stamp = sheet_stamp(sheet, word);
    if (!stamp)
        return;
    uint16_t tag = cell_tag(stamp);
    cell_unlock(stamp, CELL_UNTOUCHED);
    sheet->present &= ~(1U << word / WORD_SIZE % SHEET_WORDS);
    visit(self, word, cell_copy(stamp, tag), overwriting);
}

static void make_room(struct thread *self, uintptr_t word, uint32_t *list, reader_visitor *visit) {
    unsigned count = 0;
    uint32_t *link = list;
    while (*link && !(covers(&sheets[*link], word) && ++count == MOST_READERS))
        link = &sheets[*link].next;
    if (!*link)
        return;
    for (uintptr_t offset = 0; offset < SHEET_REACH; offset += WORD_SIZE)
        remove_stamp(self, &sheets[*link], (word & -(uintptr_t)SHEET_REACH) + offset, visit, false);
    drop_sheet(link);
}

void readers_add(struct thread *self, uintptr_t word, struct stamp stamp, reader_visitor *visit) {
    uintptr_t key = sheet_key(tag_in_mode(stamp.tag, MODE_WRITE), word);
    uint32_t list = bucket_lock(bucket_of(word));
    struct sheet *sheet = find(key, list);
    if (!sheet) {
        make_room(self, word, &list, visit);
        sheet = new_sheet(self, key, &list);
    }
    if (sheet) {
        sheet->present |= 1U << word / WORD_SIZE % SHEET_WORDS;
        cell_set(&sheet->stamps[word / WORD_SIZE % SHEET_WORDS], stamp);
    } else {
        visit(self, word, stamp, false);
    }
    bucket_unlock(bucket_of(word), list);
    if (key == sheet_key(self->tag, word))
        *sheet_cache_entry(self, word) = sheet;
}

void readers_remove(struct thread *self, uintptr_t word, reader_visitor *visit, bool overwriting) {
    uint32_t list = bucket_lock(bucket_of(word));
    for (uint32_t *link = &list; *link;) {
        struct sheet *sheet = &sheets[*link];
        if (covers(sheet, word))
            remove_stamp(self, sheet, word, visit, overwriting);
        if (sheet->present)
            link = &sheet->next;
        else
            drop_sheet(link);
    }
    bucket_unlock(bucket_of(word), list);
}
