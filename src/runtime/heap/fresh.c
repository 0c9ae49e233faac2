#include "runtime/heap/fresh.h"

#include "runtime/base/real.h"
#include "runtime/heap/recycling.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/private.h"
#include "runtime/memory/sampling.h"

#include <stdlib.h>
#include <string.h>

enum { HEAP_BINS = 16, RUNS_BEFORE_BUSY = 4 };

// A large block may never be touched, so its pages are prepared ahead only if it is of a modest
// size, and the program has freed far more such blocks than it keeps.
enum { LARGEST_DENSE = 1 << 20, MOST_DENSE_LIVE = 64 << 20, FREED_FOR_EACH_LIVE = 4 };

static _Atomic size_t modest_live, modest_freed; // in bytes

// A bump allocator over one run of pages.
struct heap_bin {
    uintptr_t next, end;
    uint32_t runs; // how many it has had
    uint16_t tag;  // of the cells from `next` on
};

// The next thread to get the record goes on where this one stopped.
struct heap_state {
    struct heap_bin bins[HEAP_BINS];
    uintptr_t dying_page; // consecutive frees on one page are counted in one go
    uint32_t dying_bytes;
};

THREAD_STATE(heap_state)
DEFINE_THREAD_STATE(heap_state, 0);

// For threads that have ended, or were never met.
static struct {
    spin_lock lock;
    struct heap_bin bin;
} common;

// A thread that did not survive the fork may have been in the middle of changing the common bin.
void fresh_after_fork(void) {
    common.bin = (struct heap_bin){0};
    spin_release(&common.lock);
}

static void count_dead(uintptr_t start, uintptr_t end) {
    FOR_EACH_STRETCH (first, next, start, end, PAGE_BYTES)
        pages_count_dead(first, next - first);
}

static void count_freed(struct thread *self, uintptr_t start, uintptr_t end) {
    uintptr_t page = start & -(uintptr_t)PAGE_BYTES;
    if (!self || end > page + PAGE_BYTES) {
        count_dead(start, end);
        return;
    }
    struct heap_state *state = heap_state(self);
    if (page != state->dying_page) {
        pages_count_dead(state->dying_page, state->dying_bytes);
        state->dying_page = page;
        state->dying_bytes = 0;
    }
    state->dying_bytes += end - start;
}

// The bytes that a small block takes, with its header's word and the padding that aligns the next.
static size_t footprint(size_t size) {
    return align_up((block_words(size) + 1) * WORD_SIZE, BLOCK_ALIGNMENT);
}

// A bin that has used several runs will probably use all of the next, so its pages and cells are
// prepared in one go.
static bool refill(struct heap_bin *bin, uint16_t tag) {
    count_dead(bin->next, bin->end);
    bool is_busy = bin->runs == RUNS_BEFORE_BUSY;
    uintptr_t start = pages_take(RUN_SIZE, is_busy);
    if (start && !(is_busy ? shadow_fill_region(start, tag) : !!shadow_cell(start)))
        start = 0;
    *bin = (struct heap_bin){start, start ? start + RUN_SIZE : 0, bin->runs + !is_busy,
                             is_busy ? tag : CELL_UNTOUCHED};
    if (start && is_busy)
        sys_populate((void *)start, RUN_SIZE);
    return start;
}

static uintptr_t place_small(struct heap_bin *bin, size_t size, size_t alignment, uint16_t tag) {
    uintptr_t start = align_up(bin->next + WORD_SIZE, alignment);
    if (UNLIKELY(start - WORD_SIZE + footprint(size) > bin->end)) {
        if (!refill(bin, tag))
            return 0;
        start = align_up(bin->next + WORD_SIZE, alignment);
    }
    count_dead(bin->next, start - WORD_SIZE);
    bin->next = start - WORD_SIZE + footprint(size);
    CHECK(bin->next <= bin->end && heap_holds(start) && start % alignment == 0);
    if (UNLIKELY(tag != bin->tag))
        cells_fill(shadow_peek(start), block_words(size), BLANK_CELL(tag));
    return start;
}

static void count_large(size_t length, bool is_live) {
    if (length > LARGEST_DENSE)
        return;
    modest_live += is_live ? length : -length;
    modest_freed += is_live ? 0 : length;
}

// A stale pointer gives a resting block cells, and it is then given back after all.
static uintptr_t place_resting(struct thread *self, size_t size) {
    size_t length = align_up(BLOCK_ALIGNMENT + size, RUN_SIZE);
    uintptr_t start = recycling_take(self, length), first = start - BLOCK_ALIGNMENT;
    if (!start)
        return 0;
    if (!private_is_all_own(self, first, length)) {
        pages_release(first, length);
        return 0;
    }
    pages_mark_large(first, length);
    count_large(length, true);
    return (uintptr_t)REAL(memset)((void *)start, 0, size);
}

static uintptr_t place_large(size_t size, size_t alignment) {
    size_t lead = smaller(alignment, RUN_SIZE);
    size_t length = align_up(lead + size, RUN_SIZE), slack = alignment - lead;
    bool is_dense = length + slack <= LARGEST_DENSE && modest_live < MOST_DENSE_LIVE &&
                    modest_freed > FREED_FOR_EACH_LIVE * (modest_live + HUGE_PAGE_BYTES);
    uintptr_t taken = pages_take(length + slack, is_dense);
    if (!taken)
        return 0;
    uintptr_t start = align_up(taken + lead, alignment), first = start - lead;
    pages_release(taken, first - taken);
    pages_release(first + length, taken + slack - first);
    pages_run(first)->start = start;
    pages_mark_large(first, length);
    count_large(length, true);
    return start;
}

// Where the header of a block at this address of the heap is, or would be. May be NULL.
static union cell *header_of(uintptr_t start) {
    uintptr_t first = pages_large_start(start);
    if (LIKELY(!first))
        return start % BLOCK_ALIGNMENT ? NULL : shadow_peek(start - WORD_SIZE);
    return pages_run(first)->start == start ? &pages_run(first)->header : NULL;
}

static uintptr_t place_recycled(struct thread *self, size_t size, uint16_t tag, bool zeroed) {
    uintptr_t start = recycling_take(self, footprint(size));
    if (LIKELY(!start))
        return 0;
    size_t words = footprint(size) / WORD_SIZE - 1;
    cells_fill(shadow_peek(start), words, BLANK_CELL(tag));
    if (zeroed)
        REAL(memset)((void *)start, 0, words * WORD_SIZE);
    return start;
}

static uintptr_t place(struct thread *self, site_id site, uintptr_t code, size_t size,
                       size_t alignment, bool recycles, bool zeroed) {
    if (LIKELY(self)) {
        // A light run's hooks take an untouched word of the heap for one that may be dead.
        uint16_t tag = sampling_is_cold(code) && !self->is_light
                           ? CELL_UNTOUCHED
                           : tag_in_mode(self->tag, MODE_PRIVATE);
        uintptr_t start = recycles ? place_recycled(self, size, tag, zeroed) : 0;
        // Blocks from one call stack tend to die together, which frees whole pages.
        struct heap_bin *bin = &heap_state(self)->bins[site_context(site) % HEAP_BINS];
        return start ? start : place_small(bin, size, alignment, tag);
    }
    spin_acquire(&common.lock);
    uintptr_t start = place_small(&common.bin, size, alignment, CELL_UNTOUCHED);
    spin_release(&common.lock);
    return start;
}

void *fresh_allocate(struct thread *self, site_id site, uintptr_t code, size_t size,
                     size_t alignment, unsigned flags) {
    alignment = alignment > BLOCK_ALIGNMENT ? alignment : BLOCK_ALIGNMENT;
    if (UNLIKELY(alignment > LARGEST_SMALL_BLOCK && size <= LARGEST_SMALL_BLOCK))
        size = LARGEST_SMALL_BLOCK + 1;
    bool small = size <= LARGEST_SMALL_BLOCK;
    bool recycles = self && flags & ALLOCATION_RECYCLES && alignment == BLOCK_ALIGNMENT;
    uintptr_t start =
        small ? place(self, site, code, size, alignment, recycles, flags & ALLOCATION_ZEROED) : 0;
    if (!small && recycles && !(flags & ALLOCATION_GROWS))
        start = place_resting(self, size);
    if (!small && !start)
        start = place_large(flags & ALLOCATION_GROWS ? size + size / 4 : size, alignment);
    if (!start)
        return NULL;
    union cell *header = small ? shadow_peek(start - WORD_SIZE) : header_of(start);
    cell_set(header, block_header(size, self ? self->id : 0, site_context(site)));
    return (void *)start;
}

static union cell *live_header(const void *pointer) {
    union cell *header = header_of((uintptr_t)pointer);
    return header && cell_tag(header) == CELL_HEADER ? header : NULL;
}

size_t fresh_size(const void *pointer) {
    const union cell *header = live_header(pointer);
    return header ? block_from_header(0, header).size : 0;
}

static bool is_in_large_block(uintptr_t address, uintptr_t first) {
    return heap_holds(address) && pages_large_start(address) == first;
}

bool fresh_resize_in_place(void *pointer, size_t size) {
    uintptr_t start = (uintptr_t)pointer, first = pages_large_start(start);
    union cell *header = live_header(pointer);
    if (!first || !header || size <= LARGEST_SMALL_BLOCK || size > heap.size ||
        !is_in_large_block(start + size - 1, first) ||
        is_in_large_block(start + 2 * size + RUN_SIZE, first))
        return false;
    // The tag is left alone, since another thread may be freeing the block.
    union cell resized = block_header(size, 0, 0);
    header->header.size_high = resized.header.size_high;
    header->header.size_low = resized.header.size_low;
    return true;
}

// No live block starts at this address. Aborts unless it is a freed block's.
static void require_freed(uintptr_t start) {
    const union cell *cell = shadow_peek(start), *header = header_of(start);
    if ((header && cell_tag(header) == CELL_DEAD_HEADER) ||
        (cell && cell_tag(cell) == CELL_FREED) || page_is_dead(start))
        return;
    sys_warn("the program freed a pointer that is not the start of a heap block");
    abort();
}

// Of two threads that free a block at once, only one may find it live.
static bool claim_header(union cell *header) {
    uint16_t live = CELL_HEADER;
    return atomic_compare_exchange_strong(&header->tag, &live, CELL_DEAD_HEADER);
}

// Lets the thread that won finish its free, so that the fault can describe it. One that is not
// being recorded leaves no mark, so the wait has a limit.
static void await_first_free(uintptr_t start) {
    enum { MOST_TURNS = ABANDONED_AFTER_TURNS / 10 };
    for (unsigned turn = 0; turn < MOST_TURNS && !page_is_dead(start); turn++) {
        const union cell *cell = shadow_peek(start);
        if (cell && cell_tag(cell) == CELL_FREED)
            return;
        sys_relax(turn);
    }
}

// The hooks of a light run would not see that a block is resting.
static bool may_rest(struct thread *self, const struct block *block, site_id site, size_t length) {
    return !self->is_light && length <= LARGEST_RECYCLED &&
           block->start % RUN_SIZE == BLOCK_ALIGNMENT &&
           private_is_all_own(self, block->start - BLOCK_ALIGNMENT, length) &&
           recycling_wants(self, block, site);
}

static void free_large(struct thread *self, const struct block *block, site_id site, uintptr_t code,
                       bool recycles) {
    uintptr_t first = pages_large_start(block->start);
    size_t length = 0;
    while (is_in_large_block(first + length, first))
        length += RUN_SIZE;
    count_large(length, false);
    if (recycles && may_rest(self, block, site, length)) {
        pages_run(first)->free_thread = self->id;
        pages_run(first)->free_context = site_context(site);
        private_forget(first, length);
        pages_mark_resting(first, length);
        recycling_keep(self, block->start, length);
        return;
    }
    if (self && block_free_matters(self, block, code))
        block_log_free(self, block, site);
    pages_release(first, length);
}

static void free_small(struct thread *self, const struct block *block, site_id site, uintptr_t code,
                       bool recycles) {
    bool is_logged = self && block_free_matters(self, block, code);
    if (is_logged)
        block_log_free(self, block, site);
    if (self)
        cells_fill(shadow_peek(block->start), block_words(block->size),
                   CELL(freed, CELL_FREED, .thread = self->id, .context = site_context(site)));
    uintptr_t header = block->start - WORD_SIZE;
    if (recycles && !is_logged && recycling_wants(self, block, site))
        recycling_keep(self, block->start, footprint(block->size));
    else
        count_freed(self, header, header + footprint(block->size));
}

bool fresh_free(struct thread *self, site_id site, uintptr_t code, uintptr_t start, bool recycles,
                struct block *block) {
    CHECK(heap_holds(start));
    union cell *header = live_header((void *)start);
    if (UNLIKELY(!header || !claim_header(header))) {
        require_freed(start);
        await_first_free(start);
        return false;
    }
    *block = block_from_header(start, header);
    recycles = recycles && self && block->alloc_thread == self->id;
    if (block->size > LARGEST_SMALL_BLOCK)
        free_large(self, block, site, code, recycles);
    else
        free_small(self, block, site, code, recycles);
    block->free_site = site;
    return true;
}

static const union cell *header_before(uintptr_t word, uintptr_t lowest, uintptr_t *start) {
    for (; word >= lowest; word -= WORD_SIZE) {
        const union cell *cell = shadow_peek(word);
        if (cell && (cell_tag(cell) == CELL_HEADER || cell_tag(cell) == CELL_DEAD_HEADER)) {
            *start = word + WORD_SIZE;
            return cell;
        }
    }
    return NULL;
}

static bool find_large(uintptr_t address, const struct large_run *run, struct block *block) {
    *block = block_from_header(run->start, &run->header);
    if (page_is_dead(address)) {
        block->free_site = site_make(run->free_context, 0);
        block->free_thread = run->free_thread;
    }
    return address - block->start < block_words(block->size) * WORD_SIZE;
}

bool fresh_find(uintptr_t address, struct block *block) {
    uintptr_t large = pages_large_start(address), start;
    if (large)
        return find_large(address, pages_run(large), block);
    if (page_is_dead(address))
        return false;
    uintptr_t word = address & -(uintptr_t)WORD_SIZE;
    const union cell *header = header_before(word, word - LARGEST_SMALL_BLOCK - WORD_SIZE, &start);
    if (!header)
        return false;
    *block = block_from_header(start, header);
    const union cell *cell = shadow_peek(address);
    if (cell && cell_tag(cell) == CELL_FREED) {
        block->free_site = site_make(cell->freed.context, 0);
        block->free_thread = cell->freed.thread;
    }
    return address - start < block_words(block->size) * WORD_SIZE;
}
