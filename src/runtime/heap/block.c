#include "runtime/heap/block.h"

#include "runtime/core/log.h"
#include "runtime/memory/ownership.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/private.h"
#include "runtime/memory/sampling.h"

static bool is_private(const struct thread *self, const union cell *cells, size_t count) {
    uint16_t own = tag_in_mode(self->tag, MODE_PRIVATE);
    if (LIKELY(cells_all_have(cells, count, own)))
        return true;
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = cell_tag(&cells[i]);
        if (tag != own && !record_is_blank(cell_copy(&cells[i], tag)))
            return false;
    }
    return true;
}

// The record to log for a word of a block that is being freed. No other thread has read a private
// word, so a write to it is left out, and only the fact that it was used is kept.
static struct access_record final_record(union cell *cell) {
    uint16_t tag = cell_tag(cell);
    struct access_record record =
        tag == CELL_SHARED || tag == CELL_LOCKED ? cell_lock(cell) : cell_copy(cell, tag);
    if (tag == CELL_SHARED || tag == CELL_LOCKED)
        cell_unlock(cell, CELL_LOGGED);
    if (record.tag == CELL_SHARED)
        return (struct access_record){.tag = CELL_SHARED};
    if (tag_is_owned(record.tag) && tag_is_private(record.tag))
        record.write_epoch = 0;
    return record;
}

// A word that the freeing thread has at most read. A use just before one's own free is no danger,
// so neighbouring words of this kind share one summary, which is that of the latest read.
static bool is_own_read(const struct thread *self, struct access_record record) {
    return record.tag == tag_in_mode(self->tag, MODE_READ) && record.access_epoch != UNKNOWN_EPOCH;
}

// The words lie on one page.
static void collect_records(struct thread *self, uintptr_t word, size_t count) {
    union cell *cells = shadow_peek(word);
    uint16_t own = tag_in_mode(self->tag, MODE_PRIVATE);
    if (cells_all_have(cells, count, own))
        return;
    struct cell_run run = {0};
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = cell_tag(&cells[i]);
        if (tag == own || tag == CELL_UNTOUCHED)
            continue;
        struct access_record record = final_record(&cells[i]);
        if (run.count && run.cells + run.count == &cells[i] &&
            (records_are_alike(run.old, record) ||
             (is_own_read(self, run.old) && is_own_read(self, record)))) {
            run.old = record.access_epoch > run.old.access_epoch ? record : run.old;
            run.count++;
            continue;
        }
        ownership_displace(self, &run, false);
        run = (struct cell_run){word + i * WORD_SIZE, 1, &cells[i], record};
    }
    ownership_displace(self, &run, false);
}

void block_log_free(struct thread *self, const struct block *block, site_id site) {
    log_plain_step(self);
    bool is_sparse = block->kind == BLOCK_FRESH && block->size > LARGEST_SMALL_BLOCK;
    uintptr_t start = align_up(block->start, WORD_SIZE);
    FOR_EACH_STRETCH (region, end, start, block_words_end(block), RUN_SIZE) {
        if (is_sparse)
            private_log_use(self, region, end);
        if (!shadow_peek(region))
            continue;
        FOR_EACH_STRETCH (word, next, region, end, PAGE_BYTES)
            if (!is_sparse || page_is_touched(word))
                collect_records(self, word, (next - word) / WORD_SIZE);
    }
    struct event alloc = event_at(EVENT_ALLOC, block->alloc_site, block->start, block->size, 0);
    struct event free = event_at(block->life ? EVENT_EXPIRE : EVENT_FREE, site, block->start,
                                 block->size, block->life);
    free.flags = block_flags(block);
    log_about(self, block->alloc_thread, alloc);
    log_event(self, free);
}

bool block_free_matters(struct thread *self, const struct block *block, uintptr_t code) {
    // Once its cells have gone, as a large block's do at once, only the log can describe a block to
    // a later fault.
    if (block->size > LARGEST_SMALL_BLOCK || process.options & RUN_EXACT ||
        (process.threaded ? sampling_is_cold(code) : sampling_is_cold_alone(code)))
        return true;
    FOR_EACH_STRETCH (word, next, block->start, block_words_end(block), RUN_SIZE) {
        const union cell *cells = shadow_peek(word);
        if (cells && !is_private(self, cells, (next - word) / WORD_SIZE))
            return true;
    }
    return false;
}
