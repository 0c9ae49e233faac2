// One 16-byte cell for each 8-byte word of the program's memory. A cell works like a line in a
// cache-coherence protocol: a thread that owns it accesses the word for the price of a stamp, and
// whoever takes it away logs the stamp that it displaces.
#ifndef UFO_RUNTIME_SHADOW_H
#define UFO_RUNTIME_SHADOW_H

#include "runtime/core/thread.h"

// A tag is one of these, or a thread's slot times four plus a mode.
enum cell_state {
    CELL_UNTOUCHED,
    CELL_LOCKED, // a thread is changing it
    CELL_LOGGED, // nobody owns it; write_time is that of the last logged write
    CELL_OBJECT, // as CELL_LOGGED, and the first word of a lock or the like; write_time is its own
    CELL_SHARED, // read by several threads, whose stamps are in memory/readers.h
    CELL_FREED,  // the rest of these are described in heap/block.c
    CELL_HEADER,
    CELL_DEAD_HEADER,
};

enum cell_mode {
    MODE_READ = 0,    // the owner may read
    MODE_PRIVATE = 2, // it may also write, and the log has never mentioned the word
    MODE_WRITE = 3,
    MODE_MASK = 3,
};

// The owner stamps a cell without locking it. A stamp can therefore land just after the cell has
// changed hands, and every reader of these fields must cope with nonsense.
struct cell {
    _Alignas(16) _Atomic uint16_t tag;
    uint16_t offset;
    uint32_t write_time;  // with STAMPED; 0 if no write has gone unlogged
    uint32_t access_time; // likewise, for any access. The site is of the first at that time
    uint32_t context;
};

// No address is fixed. Memory is divided into regions, each of which gets its cells when it first
// needs them. Regions are small, so that the heap's can pass their cells on when they die; only
// under `ulimit -v` are they large, to keep their table short.
enum { SMALL_REGION_SHIFT = 16, ADDRESS_BITS = 47 };

struct shadow {
    uintptr_t *regions; // for each, where the cell of address 0 would be; 0 if it has no cells
    uintptr_t reach;    // 0 until the shadow has started
    unsigned region_shift;
    spin_lock lock;
};

extern struct shadow shadow;

bool shadow_start(void);

// NULL if the region has no cells yet. The cells of one region are consecutive.
static inline struct cell *shadow_peek(uintptr_t address) {
    uintptr_t base =
        LIKELY(address < shadow.reach) ? shadow.regions[address >> shadow.region_shift] : 0;
    return LIKELY(base) ? (struct cell *)base + address / WORD_SIZE : NULL;
}

struct cell *shadow_create(uintptr_t address);

// NULL only for an impossible address, or when address space has run out.
static inline struct cell *shadow_cell(uintptr_t address) {
    struct cell *cell = shadow_peek(address);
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

static inline uint16_t tag_of_slot(uint32_t slot) {
    return (uint16_t)(slot << 2 | MODE_MASK);
}

static inline uint32_t slot_of_tag(uint16_t tag) {
    return tag >> 2;
}

static inline bool tag_is_owned(uint16_t tag) {
    return slot_of_tag(tag) >= FIRST_SLOT;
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

static inline uint16_t cell_tag(const struct cell *cell) {
    return atomic_load_explicit(&cell->tag, memory_order_acquire);
}

static inline void cell_stamp_at(struct cell *cell, uint32_t time, uint32_t context,
                                 uint16_t offset, bool write) {
    cell->offset = offset;
    cell->access_time = time;
    cell->context = context;
    if (write)
        cell->write_time = time;
}

static inline void cell_stamp(struct cell *cell, uint32_t context, uint16_t offset, bool write) {
    cell_stamp_at(cell, ufo_hot.time | STAMPED, context, offset, write);
}

// Each time belongs to one thread, so a cell that holds the thread's current time is still its own,
// and says all that there is to say. Most accesses end here.
static inline bool cell_is_fresh(const struct cell *cell, bool write) {
    return (write ? cell->write_time : cell->access_time) == ufo_hot.stamp;
}

// A copy of a cell, taken while it was locked.
struct stamp {
    uint16_t tag;
    uint16_t offset;
    uint32_t write_time;
    uint32_t access_time;
    uint32_t context;
};

static inline struct stamp cell_copy(const struct cell *cell, uint16_t tag) {
    return (struct stamp){tag, cell->offset, cell->write_time, cell->access_time, cell->context};
}

static inline bool stamps_are_alike(struct stamp a, struct stamp b) {
    return a.tag == b.tag && a.access_time == b.access_time && a.write_time == b.write_time &&
           a.context == b.context && a.offset == b.offset;
}

// Consecutive words of one page whose cells held the same stamp.
struct run {
    uintptr_t word;
    size_t count;
    struct cell *cells;
    struct stamp old;
};

static inline uintptr_t run_end(const struct run *run) {
    return run->word + run->count * WORD_SIZE;
}

uint16_t cell_lock_slowly(struct cell *cell);

// Returns what the cell held. Lock cells in order of address.
static inline struct stamp cell_lock(struct cell *cell) {
    uint16_t tag = atomic_exchange_explicit(&cell->tag, CELL_LOCKED, memory_order_acquire);
    return cell_copy(cell, LIKELY(tag != CELL_LOCKED) ? tag : cell_lock_slowly(cell));
}

static inline void cell_unlock(struct cell *cell, uint16_t tag) {
    atomic_store_explicit(&cell->tag, tag, memory_order_release);
}

// Replaces the whole cell, which unlocks it.
static inline void cell_set(struct cell *cell, struct stamp stamp) {
    cell->offset = stamp.offset;
    cell->write_time = stamp.write_time;
    cell->access_time = stamp.access_time;
    cell->context = stamp.context;
    cell_unlock(cell, stamp.tag);
}

// Fills cells that no other thread is using.
static inline void cells_fill(struct cell *cells, size_t count, struct stamp stamp) {
    typedef uint64_t __attribute__((vector_size(sizeof stamp), may_alias)) whole;
    whole value = {stamp.tag | (uint32_t)stamp.offset << 16 | (uint64_t)stamp.write_time << 32,
                   stamp.access_time | (uint64_t)stamp.context << 32};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        ((whole *)cells)[i] = value;
}

static inline bool cells_all_have(const struct cell *cells, size_t count, uint16_t tag) {
    unsigned difference = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        difference |= atomic_load_explicit(&cells[i].tag, RELAXED) ^ tag;
    return !difference;
}

#endif
