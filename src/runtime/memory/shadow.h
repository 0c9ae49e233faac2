// The shadow memory: one 16-byte cell for each 8-byte word of the program's memory. A cell works
// like a line in a cache-coherence protocol such as MESI. The thread that owns a word logs nothing,
// and only notes its latest access in the cell. Whoever takes the word away logs that access
// record.
#ifndef UFO_RUNTIME_SHADOW_H
#define UFO_RUNTIME_SHADOW_H

#include "runtime/core/thread.h"

// A cell's tag is one of these, or else its owner's slot times four plus a cell_mode.
enum cell_state {
    CELL_UNTOUCHED,
    CELL_LOCKED,      // a thread is changing the cell
    CELL_LOGGED,      // nobody owns the word, and its latest access is in the log
    CELL_OBJECT,      // as CELL_LOGGED, for the first word of a lock, a semaphore or the like
    CELL_SHARED,      // several threads read the word, and keep their records in memory/readers.h
    CELL_FREED,       // the word is part of a freed block
    CELL_HEADER,      // the word lies just before a live block of the fresh heap
    CELL_DEAD_HEADER, // the same, once that block is freed
};

enum cell_mode {
    MODE_READ = 0,    // the owner may read
    MODE_PRIVATE = 2, // it may also write, and the log has never mentioned the word
    MODE_WRITE = 3,   // it may also write
    MODE_MASK = 3,
};

// A thread's latest unlogged access to a word.
struct access_record {
    uint16_t tag;
    uint16_t offset;       // with `context`, the site of the first access in access_epoch
    uint32_t write_epoch;  // 0 if no write has gone unlogged
    uint32_t access_epoch; // likewise, for any access
    uint32_t context;
};

// The tag says which member is in use. An owner updates `record` without locking the cell, so its
// update can land just after the cell has changed hands. Code that reads any field but the tag must
// therefore cope with nonsense. The hooks compare epochs without a look at the tag, so the members
// for the program's own words keep EPOCH_BIT clear.
union cell {
    _Alignas(16) _Atomic uint16_t tag;
    struct access_record record; // an owner's tag
    struct {
        uint16_t tag, offset;
        uint32_t write_time; // of the last logged write, or 0
        // If that was a blind update, its thread's tag; `context` and `offset` are then its site.
        uint32_t updater, context;
    } logged;
    struct {
        uint16_t tag, unused;
        union {
            uint32_t watch_list;    // of a lock; 0 for none
            uint32_t barrier_round; // of a barrier
        };
        uint32_t since, padding; // when the word became an object
    } object;
    struct {
        uint16_t tag, size_high;
        uint32_t size_low, thread, context; // the last two are the allocation's
    } header;
    struct {
        uint16_t tag, was_logged;            // this and start_low are set for a reusable block only
        uint32_t start_low, thread, context; // the last two are the free's
    } freed;
};

_Static_assert(sizeof(union cell) == 2 * WORD_SIZE, "the hooks scale addresses by 2");

// The value of a cell, such as CELL(logged, CELL_LOGGED, .write_time = 7), and one with only a tag.
#define CELL(member, ...) ((union cell){.member = {__VA_ARGS__}})
#define BLANK_CELL(state) CELL(record, .tag = (state))

// No address is fixed. Memory is divided into regions, each of which gets its cells when it first
// needs them. Regions are small, so that the heap's can pass their cells on when they die; only
// under `ulimit -v` are they large, to keep their table short.
enum { SMALL_REGION_SHIFT = 16 };

struct shadow {
    // For each, where the cell of address 0 would be; 0 if it has no cells. As many entries again
    // lie before the table, for memory/private.h.
    uintptr_t *regions;
    uintptr_t reach; // 0 until the shadow has started
    unsigned region_shift;
    spin_lock lock;
};

extern struct shadow shadow;

bool shadow_start(void);

// NULL if the region has no cells yet. The cells of one region are consecutive.
static inline union cell *shadow_peek(uintptr_t address) {
    uintptr_t base =
        LIKELY(address < shadow.reach) ? shadow.regions[address >> shadow.region_shift] : 0;
    return LIKELY(base) ? (union cell *)base + address / WORD_SIZE : NULL;
}

union cell *shadow_create(uintptr_t address);

// NULL only for an impossible address, or when address space has run out.
static inline union cell *shadow_cell(uintptr_t address) {
    union cell *cell = shadow_peek(address);
    return LIKELY(cell) ? cell : shadow_create(address);
}

// Gives all cells of a new small region of the heap one tag, which costs no more than clearing
// them would. False when address space has run out.
bool shadow_fill_region(uintptr_t region, uint16_t tag);

// Makes a range's cells untouched.
void shadow_clear(uintptr_t start, size_t size);

// The same for whole pages within one small region of the heap, which are dead for good.
void shadow_clear_dead(uintptr_t start, size_t size);

// For a small region of the heap that is dead for good. From now on its cells all read CELL_FREED.
void shadow_retire(uintptr_t region);

static inline bool tag_is_owned(uint16_t tag) {
    return tag >> 2 >= FIRST_SLOT;
}

// For a tag that is owned or CELL_SHARED.
static inline bool tag_is_private(uint16_t tag) {
    return (tag & MODE_MASK) == MODE_PRIVATE;
}

static inline uint16_t tag_in_mode(uint16_t thread_tag, enum cell_mode mode) {
    return (thread_tag & ~MODE_MASK) | mode;
}

static inline bool tag_allows(uint16_t tag, uint16_t thread_tag, bool write) {
    return (uint16_t)(tag | (write ? 1 : MODE_MASK)) == thread_tag;
}

static inline uint16_t cell_tag(const union cell *cell) {
    return atomic_load_explicit(&cell->tag, memory_order_acquire);
}

// Stands in a cell for an epoch that was overwritten. It is later than every real one, so the
// owner is taken to have accessed the word until it loses it.
#define UNKNOWN_EPOCH (EPOCH_BIT | (MAX_TIME + 1))

// The epoch that the calling thread's access records get.
static inline uint32_t record_epoch(void) {
    return ufo_hot.time | EPOCH_BIT;
}

// `place` is a cell that the thread has locked, or a record in its reader shadow.
static inline void record_write(union cell *place, uint32_t epoch, uint32_t context,
                                uint16_t offset, bool write) {
    place->record.offset = offset;
    place->record.access_epoch = epoch;
    place->record.context = context;
    if (write)
        place->record.write_epoch = epoch;
}

static inline void epoch_retract(uint32_t *field, uint32_t epoch) {
    __atomic_compare_exchange_n(field, &epoch, UNKNOWN_EPOCH, false, RELAXED, RELAXED);
}

// Call this after writing a record without locking the word's cell. Another thread may have taken
// the word since the look at its tag. The record may then have been missed, or have overwritten the
// new owner's. It is retracted and the result is false: the access has yet to be recorded.
ALWAYS_INLINE bool cell_keeps_record(union cell *cell, uint16_t tag, uint32_t epoch, bool write) {
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(cell_tag(cell) == tag))
        return true;
    epoch_retract(&cell->record.access_epoch, epoch);
    if (write)
        epoch_retract(&cell->record.write_epoch, epoch);
    return false;
}

// Does both for a word whose tag allowed the access a moment ago. `place` is its cell, or the
// thread's record in a reader shadow.
//
// Without a fence, the record could still be in the processor's store buffer when the word is
// taken. Only a word that has changed hands before is worth that cost.
ALWAYS_INLINE bool cell_record(union cell *cell, uint16_t tag, union cell *place, uint32_t epoch,
                               uint32_t context, uint16_t offset, bool write) {
    record_write(place, epoch, context, offset, write);
    if (!tag_is_private(tag) && place == cell)
        atomic_thread_fence(memory_order_seq_cst);
    return cell_keeps_record(cell, tag, epoch, write);
}

// The same for a word that is private to the thread.
ALWAYS_INLINE bool cell_record_private(union cell *cell, uint16_t tag, uint32_t context,
                                       uint16_t offset, bool write) {
    uint32_t epoch = record_epoch();
    record_write(cell, epoch, context, offset, write);
    return cell_keeps_record(cell, tag, epoch, write);
}

// The same for an access at a site, in the thread's current epoch.
ALWAYS_INLINE bool cell_record_site(union cell *cell, uint16_t tag, union cell *place, site_id site,
                                    bool write) {
    return cell_record(cell, tag, place, record_epoch(), site_context(site), site_offset(site),
                       write);
}

// The epoch of the last access, or of the last write.
static inline uint32_t cell_epoch(const union cell *cell, bool write) {
    return write ? cell->record.write_epoch : cell->record.access_epoch;
}

// Only this thread has its epoch, so a cell that holds it is still the thread's own, and already
// says all that there is to say. Most accesses end here, as in FastTrack's same-epoch case.
static inline bool cell_is_fresh(const union cell *cell, bool write) {
    return cell_epoch(cell, write) == ufo_hot.epoch;
}

static inline struct access_record cell_copy(const union cell *cell, uint16_t tag) {
    const struct access_record *old = &cell->record;
    return (struct access_record){tag, old->offset, old->write_epoch, old->access_epoch,
                                  old->context};
}

static inline bool records_are_alike(struct access_record a, struct access_record b) {
    return a.tag == b.tag && a.access_epoch == b.access_epoch && a.write_epoch == b.write_epoch &&
           a.context == b.context && a.offset == b.offset;
}

// Consecutive words of one page whose cells were alike. `old` is what the first one held.
struct cell_run {
    uintptr_t word;
    size_t count;
    union cell *cells;
    struct access_record old;
};

static inline uintptr_t run_end(const struct cell_run *run) {
    return run->word + run->count * WORD_SIZE;
}

uint16_t cell_lock_slowly(union cell *cell);

// Returns what the cell held. Lock cells in order of address.
static inline struct access_record cell_lock(union cell *cell) {
    uint16_t tag = atomic_exchange_explicit(&cell->tag, CELL_LOCKED, memory_order_acquire);
    return cell_copy(cell, LIKELY(tag != CELL_LOCKED) ? tag : cell_lock_slowly(cell));
}

static inline void cell_unlock(union cell *cell, uint16_t tag) {
    CHECK(tag != CELL_LOCKED);
    atomic_store_explicit(&cell->tag, tag, memory_order_release);
}

static inline void run_unlock(const struct cell_run *run) {
    for (size_t i = 0; i < run->count; i++)
        cell_unlock(&run->cells[i], run->old.tag);
}

// The cell's tag, once no thread is changing it.
static inline uint16_t cell_await_tag(union cell *cell) {
    uint16_t tag = cell_tag(cell);
    if (UNLIKELY(tag == CELL_LOCKED))
        cell_unlock(cell, tag = cell_lock_slowly(cell));
    return tag;
}

// Replaces the whole cell, which unlocks it.
static inline void cell_set(union cell *cell, union cell value) {
    cell->record.offset = value.record.offset;
    cell->record.write_epoch = value.record.write_epoch;
    cell->record.access_epoch = value.record.access_epoch;
    cell->record.context = value.record.context;
    cell_unlock(cell, value.record.tag);
}

// Fills cells that no other thread is using.
static inline void cells_fill(union cell *cells, size_t count, union cell contents) {
    struct access_record record = contents.record;
    typedef uint64_t __attribute__((vector_size(sizeof record), may_alias)) whole;
    whole value = {record.tag | (uint32_t)record.offset << 16 | (uint64_t)record.write_epoch << 32,
                   record.access_epoch | (uint64_t)record.context << 32};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        ((whole *)cells)[i] = value;
}

static inline bool cells_all_have(const union cell *cells, size_t count, uint16_t tag) {
    unsigned difference = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        difference |= atomic_load_explicit(&cells[i].tag, RELAXED) ^ tag;
    return !difference;
}

#endif
