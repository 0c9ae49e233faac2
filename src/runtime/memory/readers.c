#include "runtime/memory/readers.h"

#include "runtime/core/buckets.h"

enum {
    MAX_SHEETS = 1 << 22,
    BATCH = 15,
    POPULATED = 1024,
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

struct sheet *sheet_find(struct thread *self, uintptr_t word) {
    struct sheet *sheet = sheet_cached(self, word);
    if (!sheet) {
        uint32_t list = bucket_lock(bucket_of(word));
        sheet = *sheet_cache_entry(self, word) = find(sheet_key(self->tag, word), list);
        bucket_unlock(bucket_of(word), list);
    }
    return sheet;
}

static uint32_t new_batch(const struct thread *self) {
    uint32_t first =
        sheets_used < sheet_limit ? atomic_fetch_add(&sheets_used, BATCH) : sheet_limit;
    if (first + BATCH > sheet_limit)
        return 0;
    // A program that has needed this many will need more.
    if (first > POPULATED && first % POPULATED < BATCH && first + POPULATED <= sheet_limit)
        sys_populate((void *)((uintptr_t)&sheets[first] & -(uintptr_t)PAGE_BYTES),
                     POPULATED * sizeof *sheets);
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
    atomic_store_explicit(&sheet->present, 0, RELAXED);
    atomic_store_explicit(&sheet->key, key, memory_order_release);
    *list = link;
    return sheet;
}

static void drop_sheet(struct thread *self, uint32_t *link) {
    uint32_t dropped = *link;
    struct sheet *sheet = &sheets[dropped];
    *link = sheet->next;
    atomic_store_explicit(&sheet->key, 0, RELAXED);
    if (self && sheet->pool == self->pool) {
        sheet->next = self->spare_sheets;
        self->spare_sheets = dropped;
        return;
    }
    _Atomic uint32_t *returned = &thread_of_pool(sheet->pool)->returned_sheets;
    sheet->next = *returned;
    while (!atomic_compare_exchange_weak(returned, &sheet->next, dropped))
        continue;
}

// The bits of the words from `word` to `end`, which lie on one sheet.
static unsigned bits_of(uintptr_t word, uintptr_t end) {
    return ((1U << (end - word) / WORD_SIZE) - 1) << sheet_index(word);
}

ALWAYS_INLINE struct stamp latest_stamp(const struct sheet *sheet, unsigned index) {
    uint16_t tag = tag_in_mode(sheet->key >> ADDRESS_BITS, MODE_READ);
    struct stamp own = cell_copy(&sheet->stamps[index], tag);
    bool was_swept = atomic_load_explicit(&sheet->swept, RELAXED) >> index & 1;
    return was_swept && sheet->sweep_time > own.access_time
               ? (struct stamp){tag, sheet->sweep_offset, 0, sheet->sweep_time,
                                sheet->sweep_context}
               : own;
}

static void remove_stamps(struct thread *self, struct sheet *sheet, unsigned bits,
                          reader_visitor *visit, bool overwriting) {
    uintptr_t start = sheet->key % ((uintptr_t)1 << ADDRESS_BITS);
    bits &= sheet_present(sheet);
    if (bits)
        atomic_store_explicit(&sheet->present, sheet_present(sheet) & ~bits, RELAXED);
    while (bits) {
        unsigned first = __builtin_ctz(bits), end = first + 1;
        struct stamp stamp = latest_stamp(sheet, first);
        while (bits >> end & 1 && stamps_are_alike(stamp, latest_stamp(sheet, end)))
            end++;
        visit(self, start + first * WORD_SIZE, end - first, stamp, overwriting);
        bits &= -1U << end;
    }
}

// The sheet with this key, which is made if need be; NULL if there is no room.
static struct sheet *sheet_for(struct thread *self, uintptr_t key, uint32_t *list,
                               reader_visitor *visit) {
    unsigned readers = 0;
    uint32_t *oldest = NULL;
    for (uint32_t *link = list; *link; link = &sheets[*link].next) {
        if (sheets[*link].key == key)
            return &sheets[*link];
        if (covers(&sheets[*link], key) && ++readers == MOST_READERS)
            oldest = link;
    }
    if (oldest) {
        remove_stamps(self, &sheets[*oldest], -1U, visit, false);
        drop_sheet(self, oldest);
    }
    return new_sheet(self, key, list);
}

static void add_reader(struct sheet *sheet, unsigned bits) {
    atomic_store_explicit(&sheet->swept, atomic_load_explicit(&sheet->swept, RELAXED) & ~bits,
                          RELAXED);
    atomic_store_explicit(&sheet->present, sheet_present(sheet) | bits, memory_order_release);
}

static void add_owner(struct thread *self, const struct run *run, uintptr_t word, uintptr_t end,
                      uint32_t *list, reader_visitor *visit) {
    uintptr_t key = sheet_key(tag_in_mode(run->old.tag, MODE_WRITE), word);
    struct sheet *sheet = sheet_for(self, key, list, visit);
    for (uintptr_t at = word; at < end; at += WORD_SIZE) {
        struct stamp stamp = cell_copy(&run->cells[(at - run->word) / WORD_SIZE], run->old.tag);
        if (sheet)
            cells_fill(&sheet->stamps[sheet_index(at)], 1, stamp);
        else
            visit(self, at, 1, stamp, false);
    }
    if (sheet)
        add_reader(sheet, bits_of(word, end));
}

static void add_self(struct thread *self, uintptr_t word, uintptr_t end, uint32_t *list,
                     reader_visitor *visit) {
    struct sheet *sheet = sheet_cached(self, word);
    if (!sheet && !(sheet = sheet_for(self, sheet_key(self->tag, word), list, visit)))
        return;
    cells_fill(&sheet->stamps[sheet_index(word)], (end - word) / WORD_SIZE, (struct stamp){0});
    add_reader(sheet, bits_of(word, end));
    *sheet_cache_entry(self, word) = sheet;
}

void readers_join(struct thread *self, const struct run *run, reader_visitor *visit) {
    FOR_EACH_STRETCH (word, end, run->word, run_end(run), SHEET_REACH) {
        uint32_t list = bucket_lock(bucket_of(word));
        if (run->old.tag != CELL_SHARED)
            add_owner(self, run, word, end, &list, visit);
        add_self(self, word, end, &list, visit);
        bucket_unlock(bucket_of(word), list);
    }
}

static void ignore(struct thread *self, uintptr_t word, size_t count, struct stamp stamp,
                   bool overwriting) {
    (void)self, (void)word, (void)count, (void)stamp, (void)overwriting;
}

static void remove_from_sheets(struct thread *self, uintptr_t word, uintptr_t end,
                               reader_visitor *visit, bool overwriting) {
    uint32_t list = bucket_lock(bucket_of(word));
    for (uint32_t *link = &list; *link;) {
        struct sheet *sheet = &sheets[*link];
        if (covers(sheet, word))
            remove_stamps(self, sheet, bits_of(word, end), visit, overwriting);
        if (sheet_present(sheet))
            link = &sheet->next;
        else
            drop_sheet(self, link);
    }
    bucket_unlock(bucket_of(word), list);
}

void readers_remove(struct thread *self, const struct run *run, reader_visitor *visit,
                    bool overwriting) {
    FOR_EACH_STRETCH (word, end, run->word, run_end(run), SHEET_REACH)
        remove_from_sheets(self, word, end, visit, overwriting);
}

void readers_forget(uintptr_t start, size_t size) {
    FOR_EACH_STRETCH (region, region_end, start, start + size, 1 << SMALL_REGION_SHIFT) {
        if (!shadow_peek(region))
            continue;
        FOR_EACH_STRETCH (word, end, region, region_end, SHEET_REACH)
            if (atomic_load_explicit(bucket_of(word), RELAXED))
                remove_from_sheets(NULL, word, end, ignore, false);
    }
}
