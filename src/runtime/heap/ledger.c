#include "runtime/heap/ledger.h"

#include "runtime/core/buckets.h"
#include "runtime/core/process.h"

enum { BUCKETS = 1 << 20, MAX_ENTRIES = 1 << 27 };

struct entry {
    uintptr_t start;
    uint64_t size : 56, kind : 8;
    uint32_t alloc_context, alloc_thread, free_context, free_thread;
    uint32_t next;
};

static _Atomic(bucket *) buckets;
static struct entry *entries;
static uint32_t limit;
static _Atomic uint32_t used;

static bool start(void) {
    spin_acquire(&process.lock);
    if (!limit) {
        size_t affordable = sys_address_space() / 16 / sizeof *entries;
        limit = affordable < MAX_ENTRIES ? affordable : MAX_ENTRIES;
        entries = sys_reserve(align_up(limit * sizeof *entries, PAGE_BYTES), 0);
        buckets = entries ? sys_reserve(BUCKETS * sizeof(bucket), 0) : NULL;
    }
    spin_release(&process.lock);
    return buckets;
}

// Neighbouring blocks get neighbouring buckets, which spares the cache.
static bucket *bucket_of(uintptr_t address) {
    uintptr_t number = address / BLOCK_ALIGNMENT;
    return &buckets[(number + hash_mix(0, number / (BUCKETS / 16))) % BUCKETS];
}

static struct entry *find(uint32_t list, uintptr_t address, enum block_kind kind) {
    while (list && (entries[list].start != address || entries[list].kind != kind))
        list = entries[list].next;
    return list ? &entries[list] : NULL;
}

bool ledger_add(const struct block *block) {
    if (UNLIKELY(!buckets) && !start())
        return false;
    bucket *home = bucket_of(block->start);
    uint32_t list = bucket_lock(home);
    struct entry *entry = find(list, block->start, block->kind);
    if (!entry && used < limit - THREAD_SLOTS) {
        entry = &entries[++used];
        entry->next = list;
        list = entry - entries;
    }
    if (entry)
        *entry = (struct entry){block->start,        block->size,
                                block->kind,         site_context(block->alloc_site),
                                block->alloc_thread, .next = entry->next};
    bucket_unlock(home, list);
    return entry;
}

bool ledger_find(uintptr_t start, enum block_kind kind, site_id free_site, uint32_t free_thread,
                 struct block *block) {
    if (!buckets)
        return false;
    bucket *home = bucket_of(start);
    uint32_t list = bucket_lock(home);
    struct entry *entry = find(list, start, kind);
    if (entry)
        *block = (struct block){start,
                                entry->size,
                                site_make(entry->alloc_context, 0),
                                site_make(entry->free_context, 0),
                                entry->alloc_thread,
                                entry->free_thread,
                                kind};
    if (entry && free_site && !entry->free_context) {
        entry->free_context = site_context(free_site);
        entry->free_thread = free_thread;
    }
    bucket_unlock(home, list);
    return entry;
}
