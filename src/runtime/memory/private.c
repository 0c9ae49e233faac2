// A region's record has the epoch of its owner's first write, and the epoch and site of the latest
// access. It changes only under the shadow's lock, and only while the region has no cells.
#include "runtime/memory/private.h"

#include "runtime/core/log.h"
#include "runtime/memory/ownership.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/sync.h"

static atomic_bool is_stopped;

void private_stop(void) {
    if (!is_stopped)
        is_stopped = true;
}

void private_note_copy(uintptr_t start, size_t size) {
    if (heap_holds(start) && pages_large_start(start))
        FOR_EACH_STRETCH (region, end, start, start + size, RUN_SIZE)
            pages_run(region)->has_older_data = true;
}

// Such as what the process wrote before it had a second thread.
static bool has_older_data(const struct large_run *run) {
    return run->has_older_data || (run->user.write_epoch && record_is_blank(run->user));
}

// Among older data, the words that a thread writes could not be told from the rest.
// Under a lock, it matters which words were read: they may be what makes a use safe.
enum privacy private_standing(const struct thread *self, uintptr_t address, bool write) {
    if (!heap_holds(address) || !pages_large_start(address) || page_is_dead(address) ||
        is_stopped || process.options & RUN_EXACT || shadow.region_shift != SMALL_REGION_SHIFT)
        return PRIVACY_NONE;
    if (write && process.threaded && has_older_data(pages_run(address)))
        return PRIVACY_NONE;
    struct access_record record = pages_run(address)->user;
    if (record.tag == tag_in_mode(self->tag, MODE_PRIVATE) &&
        (record.access_epoch & ~EPOCH_BIT) >= log_state(self)->synchronised)
        return PRIVACY_HELD;
    return record_is_blank(record) && !held_locks(self)->count && !thread_stack_holds(self, address)
               ? PRIVACY_OFFERED
               : PRIVACY_NONE;
}

bool private_record(struct thread *self, site_id site, uintptr_t address, bool write) {
    uint32_t epoch = record_epoch();
    uint64_t region = address >> SMALL_REGION_SHIFT;
    if (private_is_fresh(shadow.regions, region, epoch, write))
        return true;
    struct access_record *record = &pages_run(address)->user;
    spin_acquire(&shadow.lock);
    enum privacy standing =
        shadow_peek(address) ? PRIVACY_NONE : private_standing(self, address, write);
    if (standing != PRIVACY_NONE) {
        pages_run(address)->has_older_data = has_older_data(pages_run(address));
        uint32_t written = standing == PRIVACY_HELD ? record->write_epoch : 0;
        *record =
            (struct access_record){tag_in_mode(self->tag, MODE_PRIVATE), site_offset(site),
                                   written || !write ? written : epoch, epoch, site_context(site)};
        for (int writes = 0; writes <= write; writes++)
            private_epochs(shadow.regions, region)[writes] = epoch;
    }
    spin_release(&shadow.lock);
    return standing != PRIVACY_NONE;
}

// The heap's memory starts as zeros, so any other word has been written. A word that is still zero
// gets no record, since reading it tells another thread nothing about the owner's progress.
bool private_fill_page(uintptr_t page) {
    struct access_record written = pages_run(page)->user;
    if (!written.write_epoch || record_is_blank(written) || is_stopped ||
        !sys_is_readable((void *)page))
        return false;
    written.access_epoch = written.write_epoch;
    union cell zero = CELL(record, .tag = written.tag, .offset = UINT16_MAX);
    union cell *cells = shadow_peek(page);
    for (size_t i = 0; i < PAGE_BYTES / WORD_SIZE; i++)
        cells_fill(&cells[i], 1,
                   access_sample(page + i * WORD_SIZE, WORD_SIZE) ? (union cell){.record = written}
                                                                  : zero);
    return true;
}

// The use is put on a page that no other access has touched, if there is one. Elsewhere it would
// count as a read of a word that another thread went on to write.
void private_log_use(struct thread *self, uintptr_t start, uintptr_t end) {
    struct cell_run run = {start, 1, .old = pages_run(start)->user};
    if (record_is_blank(run.old) || tag_allows(run.old.tag, self->tag, true))
        return;
    FOR_EACH_STRETCH (word, next, start, end, PAGE_BYTES)
        run.word = page_is_touched(word) ? run.word : word;
    run.old.write_epoch = 0;
    ownership_displace(self, &run, false);
}

bool private_is_all_own(const struct thread *self, uintptr_t start, size_t size) {
    for (uintptr_t region = start; region < start + size; region += RUN_SIZE) {
        uint16_t tag = pages_run(region)->user.tag;
        if (shadow_peek(region) || (tag != CELL_UNTOUCHED && !tag_allows(tag, self->tag, true)))
            return false;
    }
    return true;
}

void private_forget(uintptr_t start, size_t size) {
    for (uintptr_t region = start; region < start + size; region += RUN_SIZE) {
        pages_run(region)->user = (struct access_record){0};
        pages_run(region)->has_older_data = false;
        uint32_t *epochs = private_epochs(shadow.regions, region >> SMALL_REGION_SHIFT);
        epochs[false] = epochs[true] = 0;
    }
}
