#include "runtime/memory/runs.h"

#include "runtime/memory/pages.h"
#include "runtime/memory/private.h"
#include "runtime/memory/readers.h"

enum {
    SCAN_BEFORE_READ_AHEAD = 8 * WORD_SIZE,
    HAND_OVER_REACH = 16, // in words, to either side
};

struct scan {
    uintptr_t next; // where a thread that is reading through a buffer will go on
    uint32_t length;
};

THREAD_STATE(scan)
DEFINE_THREAD_STATE(scan, sizeof(struct scan));

static bool belongs_to_run(struct thread *self, const struct memory_access *access,
                           const struct cell_run *run, struct access_record next) {
    const struct access_record *first = &run->old;
    if (next.tag == CELL_SHARED)
        return access->writes || !reader_record(reader_find(self, run_end(run)), run_end(run));
    return !tag_is_owned(next.tag) || private_may_be_written(next) ||
           (next.write_epoch == first->write_epoch && next.access_epoch == first->access_epoch);
}

// The run ends at `end`, at the end of the page, or at a cell with another tag. With an `access`,
// it also ends at a cell that cannot share that one's events.
ALWAYS_INLINE struct cell_run lock_until(struct thread *self, const struct memory_access *access,
                                         uintptr_t word, uintptr_t end) {
    union cell *cells = shadow_peek(word);
    struct cell_run run = {word, 1, cells, cell_lock(cells)};
    for (end = smaller(end, align_up(word + 1, PAGE_BYTES)); run_end(&run) < end; run.count++) {
        union cell *cell = &cells[run.count];
        if (cell_tag(cell) != run.old.tag)
            break;
        struct access_record next = cell_lock(cell);
        if (next.tag != run.old.tag || (access && !belongs_to_run(self, access, &run, next))) {
            cell_unlock(cell, next.tag);
            break;
        }
    }
    return run;
}

struct cell_run run_lock(struct thread *self, const struct memory_access *access, uintptr_t word) {
    return lock_until(self, access, word, access->address + access->size);
}

// How many words away, in one direction, lies the last one that was written along with this one.
// Words that were never written, such as padding, may lie between.
static size_t reach_of_write(const union cell *cell, struct access_record record, ptrdiff_t step,
                             size_t room) {
    size_t reach = 0;
    for (size_t i = 1; i <= smaller(room, HAND_OVER_REACH); i++) {
        cell += step;
        uint32_t written = cell_epoch(cell, true);
        if (cell_tag(cell) != record.tag || (written && written != record.write_epoch))
            break;
        reach = written ? i : reach;
    }
    return reach;
}

// A thread fills in a message and passes it on. The first read by another thread then takes all
// that was written with that word, and depends on no later write than it did anyway. Returns false,
// with nothing locked, if this is no such word.
static bool lock_message(struct thread *self, uintptr_t word, struct cell_run *run) {
    const union cell *cell = shadow_peek(word);
    struct access_record record = cell_copy(cell, cell_tag(cell));
    if (!tag_is_owned(record.tag) || !tag_is_private(record.tag) || !record.write_epoch ||
        record_is_blank(record) || !heap_holds(word))
        return false;
    size_t index = word % PAGE_BYTES / WORD_SIZE;
    size_t before = reach_of_write(cell, record, -1, index);
    size_t after = reach_of_write(cell, record, 1, PAGE_BYTES / WORD_SIZE - 1 - index);
    *run = lock_until(self, NULL, word - before * WORD_SIZE, word + (after + 1) * WORD_SIZE);
    if (run->old.tag == record.tag && run_end(run) > word)
        return true;
    run_unlock(run);
    return false;
}

// The further a thread has come through a buffer, the more it takes ahead of it.
struct cell_run run_lock_ahead(struct thread *self, const struct memory_access *access,
                               uintptr_t word) {
    struct scan *state = scan(self);
    if (word != state->next)
        state->length = 0;
    struct cell_run run;
    if (state->length >= SCAN_BEFORE_READ_AHEAD)
        run = lock_until(self, access, word, word + state->length);
    else if (!lock_message(self, word, &run))
        run = lock_until(self, access, word, word + WORD_SIZE);
    state->next = run_end(&run);
    state->length += state->length < PAGE_BYTES ? state->next - word : 0;
    return run;
}
