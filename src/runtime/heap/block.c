#include "runtime/heap/block.h"

#include "runtime/core/log.h"
#include "runtime/core/process.h"
#include "runtime/heap/pages.h"
#include "runtime/memory/access.h"
#include "runtime/memory/heat.h"

static const struct cell *header_before(uintptr_t word, uintptr_t lowest, uintptr_t *start) {
    for (; word >= lowest; word -= WORD_SIZE) {
        const struct cell *cell = shadow_peek(word);
        if (cell && (cell_tag(cell) == CELL_HEADER || cell_tag(cell) == CELL_DEAD_HEADER)) {
            *start = word + WORD_SIZE;
            return cell;
        }
    }
    return NULL;
}

bool block_find(uintptr_t address, struct block *block) {
    if (!heap_holds(address) || page_is_dead(address))
        return false;
    uintptr_t large = pages_large_start(address), start;
    uintptr_t word = address & -(uintptr_t)WORD_SIZE;
    const struct cell *header =
        large ? header_before(large + PAGE_BYTES - WORD_SIZE, large, &start)
              : header_before(word, word - LARGEST_SMALL_BLOCK - WORD_SIZE, &start);
    if (!header)
        return false;
    *block = block_from_header(start, header);
    const struct cell *cell = shadow_peek(address);
    if (cell && cell_tag(cell) == CELL_FREED) {
        block->free_site = site_make(cell->context, cell->offset);
        block->free_thread = cell->access_time;
    }
    return address - start < block_words(block->size) * WORD_SIZE;
}

static bool is_private(const struct thread *self, const struct cell *cells, size_t count) {
    uint16_t own = tag_in_mode(self->tag, MODE_PRIVATE);
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = cell_tag(&cells[i]);
        if (tag != own && !stamp_is_blank(cell_copy(&cells[i], tag)))
            return false;
    }
    return true;
}

// What an owner wrote to a word that the log never mentioned, nobody read. Only its use counts.
static struct stamp final_stamp(struct cell *cell) {
    uint16_t tag = cell_tag(cell);
    struct stamp stamp =
        tag == CELL_SHARED || tag == CELL_LOCKED ? cell_lock(cell) : cell_copy(cell, tag);
    if (tag == CELL_SHARED || tag == CELL_LOCKED)
        cell_unlock(cell, CELL_LOGGED);
    if (tag_is_owned(stamp.tag) && (stamp.tag & MODE_MASK) == MODE_PRIVATE)
        stamp.write_time = 0;
    return stamp;
}

static bool is_alike(struct stamp a, struct stamp b) {
    return a.tag == b.tag && a.tag != CELL_SHARED && a.access_time == b.access_time &&
           a.write_time == b.write_time && a.context == b.context && a.offset == b.offset;
}

// The words lie on one page.
static void collect_stamps(struct thread *self, uintptr_t word, size_t count) {
    struct cell *cells = shadow_peek(word);
    uint16_t own = tag_in_mode(self->tag, MODE_PRIVATE);
    struct run run = {0};
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = cell_tag(&cells[i]);
        if (tag == own || tag == CELL_UNTOUCHED)
            continue;
        struct stamp stamp = final_stamp(&cells[i]);
        if (run.count && run.cells + run.count == &cells[i] && is_alike(run.old, stamp)) {
            run.count++;
            continue;
        }
        transfer_displace(self, &run, false);
        run = (struct run){word + i * WORD_SIZE, 1, &cells[i], stamp};
    }
    transfer_displace(self, &run, false);
}

static void log_free(struct thread *self, const struct block *block, site_id site) {
    log_step(self);
    uintptr_t end = block->start + block_words(block->size) * WORD_SIZE;
    for (uintptr_t word = block->start, next; word < end; word = next) {
        next = align_up(word + 1, PAGE_BYTES);
        next = next < end ? next : end;
        if (block->size <= LARGEST_SMALL_BLOCK || page_is_touched(word))
            collect_stamps(self, word, (next - word) / WORD_SIZE);
    }
    struct event alloc = event_at(EVENT_ALLOC, block->alloc_site, block->start, block->size, 0);
    log_about(self, block->alloc_thread, &alloc);
    log_event(self, event_at(EVENT_FREE, site, block->start, block->size, 0));
}

void block_end(struct thread *self, const struct block *block, site_id site, uintptr_t code) {
    // A large block's pages go at once, so only the log can describe it to a later fault.
    if (block->size > LARGEST_SMALL_BLOCK) {
        log_free(self, block, site);
        return;
    }
    struct cell *cells = shadow_peek(block->start);
    size_t count = block_words(block->size);
    if (process.options & SPOOL_EXACT || heat_is_cold(self, code) ||
        !is_private(self, cells, count))
        log_free(self, block, site);
    cells_fill(cells, count,
               (struct stamp){CELL_FREED, site_offset(site), 0, self->id, site_context(site)});
}
