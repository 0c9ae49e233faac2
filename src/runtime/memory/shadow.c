#include "runtime/memory/shadow.h"

#include "runtime/base/real.h"
#include "runtime/core/log.h"

#include <string.h>

enum {
    LARGE_REGION_SHIFT = 24,
    SHADOW_RATIO = sizeof(union cell) / WORD_SIZE,
    RESERVATION_SIZE = SHADOW_RATIO << LARGE_REGION_SHIFT,
    // A page fault costs ten times as much as clearing the page, so this many retired regions'
    // cells stay resident for the next.
    MAX_WARM = 128,
    MAX_COLD = 1 << 20,
    // A huge page costs less than faulting cold cells in again, but takes new addresses. So it is
    // preferred only while fewer than this many regions' cells lie unused.
    FEW_COLD = 1 << 14,
    MAX_LINGERING = 256,
};

struct shadow shadow;

static struct {
    uintptr_t next, end;             // in the latest reservation
    uintptr_t dense_next, dense_end; // the same, for cells that will all be written
    union cell *freed;               // the cells of every retired region
    union cell *warm[MAX_WARM];
    union cell **cold;
    size_t warm_count, cold_count;
} stock;

// Dead parts of regions whose cells are still resident.
static struct {
    struct dead_part {
        uintptr_t start;
        size_t size;
    } parts[MAX_LINGERING];
    size_t count;
} lingering;

static size_t region_size(void) {
    return (size_t)1 << shadow.region_shift;
}

static bool reserve_regions(unsigned shift) {
    size_t count = (size_t)1 << (ADDRESS_BITS - shift);
    uintptr_t *entries = sys_reserve(2 * count * sizeof *entries, 0);
    shadow.region_shift = shift;
    return (shadow.regions = entries ? entries + count : NULL);
}

bool shadow_start(void) {
    if (!(sys_limit(RLIMIT_AS) == SIZE_MAX && reserve_regions(SMALL_REGION_SHIFT)) &&
        !reserve_regions(LARGE_REGION_SHIFT))
        return false;
    stock.cold = sys_reserve(MAX_COLD * sizeof(void *), 0);
    shadow.reach = (uintptr_t)1 << ADDRESS_BITS;
    return stock.cold;
}

static union cell *take_cells(void) {
    CHECK(stock.warm_count <= MAX_WARM && stock.next <= stock.end);
    size_t size = region_size() * SHADOW_RATIO;
    if (stock.warm_count)
        return REAL(memset)(stock.warm[--stock.warm_count], 0, size);
    if (stock.cold_count)
        return stock.cold[--stock.cold_count];
    if (stock.next == stock.end) {
        stock.next = (uintptr_t)sys_reserve(RESERVATION_SIZE, 0);
        stock.end = stock.next ? stock.next + RESERVATION_SIZE : 0;
    }
    union cell *cells = (union cell *)stock.next;
    stock.next += cells ? size : 0;
    return cells;
}

static void assign(uintptr_t address, const union cell *cells) {
    uintptr_t start = address & -region_size();
    __atomic_store_n(&shadow.regions[address >> shadow.region_shift],
                     (uintptr_t)cells - start * SHADOW_RATIO, __ATOMIC_RELEASE);
}

union cell *shadow_create(uintptr_t address) {
    static bool exhausted;
    if (address >= shadow.reach || exhausted)
        return NULL;
    spin_acquire(&shadow.lock);
    if (!shadow_peek(address)) {
        union cell *cells = take_cells();
        if (cells)
            assign(address, cells);
        exhausted = !cells;
    }
    spin_release(&shadow.lock);
    if (exhausted)
        log_out_of_memory();
    return shadow_peek(address);
}

// Cells that are resident, and may hold anything; NULL if there are none to be had cheaply.
static union cell *take_resident_cells(void) {
    if (stock.warm_count)
        return stock.warm[--stock.warm_count];
    if (shadow.region_shift != SMALL_REGION_SHIFT || stock.cold_count >= FEW_COLD)
        return NULL;
    if (stock.dense_next == stock.dense_end) {
        stock.dense_next = (uintptr_t)sys_reserve(RESERVATION_SIZE, HUGE_PAGE_BYTES);
        stock.dense_end = stock.dense_next ? stock.dense_next + RESERVATION_SIZE : 0;
    }
    union cell *cells = (union cell *)stock.dense_next;
    stock.dense_next += cells ? region_size() * SHADOW_RATIO : 0;
    return cells;
}

bool shadow_fill_region(uintptr_t region, uint16_t tag) {
    enum { CELLS = (1 << SMALL_REGION_SHIFT) / WORD_SIZE };
    spin_acquire(&shadow.lock);
    bool is_warm = stock.warm_count && !shadow_peek(region);
    union cell *cells = shadow_peek(region) ? NULL : take_resident_cells();
    if (cells && !is_warm && (uintptr_t)cells % HUGE_PAGE_BYTES == 0)
        sys_populate_huge(cells);
    if (cells)
        assign(region, cells);
    spin_release(&shadow.lock);
    if (!(cells = shadow_cell(region)))
        return false;
    if (!is_warm)
        sys_populate(cells, CELLS * sizeof *cells);
    cells_fill(cells, CELLS, BLANK_CELL(tag));
    return true;
}

// Even a region that had no cells gets them, or the hooks could go on taking it for private.
void shadow_retire(uintptr_t region) {
    if (shadow.region_shift != SMALL_REGION_SHIFT) {
        shadow_clear(region, 1 << SMALL_REGION_SHIFT);
        return;
    }
    spin_acquire(&shadow.lock);
    if (!stock.freed && (stock.freed = take_cells()))
        cells_fill(stock.freed, region_size() / WORD_SIZE, BLANK_CELL(CELL_FREED));
    union cell *cells = shadow_peek(region);
    if (stock.freed)
        assign(region, stock.freed);
    if (stock.freed && cells && cells != stock.freed) {
        if (stock.warm_count < MAX_WARM) {
            stock.warm[stock.warm_count++] = cells;
        } else {
            sys_discard(cells, region_size() * SHADOW_RATIO);
            if (stock.cold_count < MAX_COLD)
                stock.cold[stock.cold_count++] = cells;
        }
    }
    spin_release(&shadow.lock);
}

// The rest of the region usually dies soon after, and its cells are then reused for another region.
// So the cells' pages go back to the kernel only if the region is still alive some time later.
void shadow_clear_dead(uintptr_t start, size_t size) {
    union cell *cells = shadow_peek(start);
    if (!cells)
        return;
    REAL(memset)(cells, 0, size * SHADOW_RATIO);
    spin_acquire(&shadow.lock);
    struct dead_part *oldest = &lingering.parts[lingering.count++ % MAX_LINGERING];
    if (oldest->size && (shadow.region_shift != SMALL_REGION_SHIFT ||
                         shadow_peek(oldest->start & -region_size()) != stock.freed))
        sys_discard(shadow_peek(oldest->start), oldest->size * SHADOW_RATIO);
    *oldest = (struct dead_part){start, size};
    spin_release(&shadow.lock);
}

static void clear_cells(union cell *first, union cell *end) {
    union cell *inner = (union cell *)align_up((uintptr_t)first, PAGE_BYTES);
    union cell *inner_end = (union cell *)((uintptr_t)end & -(uintptr_t)PAGE_BYTES);
    if (inner >= inner_end) {
        cells_fill(first, end - first, BLANK_CELL(CELL_UNTOUCHED));
        return;
    }
    cells_fill(first, inner - first, BLANK_CELL(CELL_UNTOUCHED));
    sys_discard(inner, (inner_end - inner) * sizeof *inner);
    cells_fill(inner_end, end - inner_end, BLANK_CELL(CELL_UNTOUCHED));
}

void shadow_clear(uintptr_t start, size_t size) {
    FOR_EACH_STRETCH (word, next, start, start + size, region_size()) {
        union cell *first = shadow_peek(word);
        if (first)
            clear_cells(first, first + (next - word) / WORD_SIZE);
    }
}

uint16_t cell_lock_slowly(union cell *cell) {
    for (unsigned turn = 0; turn < ABANDONED_AFTER_TURNS; turn++) {
        sys_relax(turn);
        if (cell_tag(cell) == CELL_LOCKED)
            continue;
        uint16_t tag = atomic_exchange_explicit(&cell->tag, CELL_LOCKED, memory_order_acquire);
        if (tag != CELL_LOCKED)
            return tag;
    }
    return CELL_LOGGED;
}
