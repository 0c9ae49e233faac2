// docs/recording.md, under "Ownership", explains the protocol with an example. shadow.h has the
// states of a cell.
#include "runtime/memory/ownership.h"

#include "runtime/core/log.h"
#include "runtime/memory/blind.h"
#include "runtime/memory/readers.h"

// The step number in an epoch field, or 0 if the field holds no epoch.
static uint32_t time_of(uint32_t epoch) {
    return epoch & EPOCH_BIT ? epoch & ~EPOCH_BIT : 0;
}

// False for a record that an earlier holder of the slot left, or that dates from before logging.
static bool is_current(struct access_record record) {
    uint32_t accessed = time_of(record.access_epoch), written = time_of(record.write_epoch);
    uint32_t time = accessed > written ? accessed : written;
    return time >= slot_of_tag(record.tag)->since && time > 1;
}

bool record_is_blank(struct access_record record) {
    return record.tag == CELL_UNTOUCHED || !process.threaded ||
           (tag_is_owned(record.tag) && tag_is_private(record.tag) && !is_current(record));
}

// The epoch may be UNKNOWN_EPOCH, or another thread's that has landed late.
static uint32_t time_within(const struct thread *owner, uint32_t epoch) {
    return smaller(time_of(epoch),
                   owner ? atomic_load_explicit(&owner->time, RELAXED) : ufo_hot.time);
}

static void summarise(struct thread *self, uintptr_t word, size_t count,
                      struct access_record record, bool overwriting) {
    if (!is_current(record))
        return;
    CHECK(tag_is_owned(record.tag));
    const struct thread_slot *slot = slot_of_tag(record.tag);
    struct thread *owner = atomic_load_explicit(&slot->thread, RELAXED);
    uint32_t last_access = time_within(owner, record.access_epoch);
    bool wrote =
        (record.tag & MODE_MASK) != MODE_READ && time_of(record.write_epoch) >= slot->since;
    uint32_t last_write = wrote ? time_within(owner, record.write_epoch) : 0;
    bool is_known =
        record.access_epoch != UNKNOWN_EPOCH && !(wrote && record.write_epoch == UNKNOWN_EPOCH);
    struct event summary =
        event_at(EVENT_SUMMARY, is_known ? site_make(record.context, record.offset) : 0, word,
                 count * WORD_SIZE, summary_value(last_write, last_access));
    bool is_blind = is_known && wrote && !tag_is_private(record.tag) && blind_is_trusted(record);
    summary.flags = (is_blind ? FLAG_BLIND : 0) | (is_known ? 0 : FLAG_SYNTHETIC);
    log_about(self, slot->id, summary);
    if (overwriting && !is_blind && owner && owner != self &&
        atomic_load_explicit(&owner->time, RELAXED) == last_access &&
        !atomic_load_explicit(&owner->waiting, RELAXED))
        atomic_store_explicit(&owner->contested, word, RELAXED);
}

void ownership_displace(struct thread *self, const struct cell_run *run, bool overwriting) {
    if (tag_is_owned(run->old.tag))
        summarise(self, run->word, run->count, run->old, overwriting);
    else if (run->old.tag == CELL_SHARED)
        readers_remove(self, run, summarise, overwriting);
}

// An owner that has checked its tag may still have its record in its processor's store buffer when
// the cell is locked. So this reads the records again, after the step has begun, rather than trust
// the copy in the run.
static void displace_afresh(struct thread *self, const struct cell_run *run, bool overwriting) {
    if (!tag_is_owned(run->old.tag)) {
        ownership_displace(self, run, overwriting);
        return;
    }
    for (size_t first = 0, end; first < run->count; first = end) {
        struct access_record record = cell_copy(&run->cells[first], run->old.tag);
        end = first + 1;
        while (end < run->count && cell_epoch(&run->cells[end], false) == record.access_epoch &&
               cell_epoch(&run->cells[end], true) == record.write_epoch)
            end++;
        summarise(self, run->word + first * WORD_SIZE, end - first, record, overwriting);
    }
}

static void set_all(const struct cell_run *run, union cell value) {
    for (size_t i = 0; i < run->count; i++)
        cell_set(&run->cells[i], value);
}

// Logs the part of the access that lies in the run, and returns its last event. Where no logged
// write accounts for the value that the word had, a PRIOR event comes first and gives it.
static struct event *log_access(struct thread *self, const struct memory_access *access,
                                const struct cell_run *run) {
    uintptr_t start = access->address > run->word ? access->address : run->word;
    uintptr_t end = smaller(access->address + access->size, run_end(run));
    CHECK(start <= end && end - start <= MAX_ACCESS_SIZE);
    struct event event = event_at(EVENT_READ, access->site, start, end - start, access->before);
    event.flags = access->flags | (access->cold ? 0 : FLAG_SPAN) |
                  (thread_stack_holds(self, start) ? FLAG_STACK : 0);
    if (!access->writes && access->cold && access->flags & FLAG_VALUE &&
        process.options & RUN_REUSE_HEAP && tag_is_owned(run->old.tag) && run->old.write_epoch &&
        record_is_blank(run->old))
        log_event(self, event_at(EVENT_PRIOR, 0, start, end - start, access->before));
    if (!access->writes)
        return log_event(self, event);
    if (access->reads)
        log_event(self, event);
    else if (access->cold && access->flags & FLAG_VALUE && run->old.tag != CELL_LOGGED)
        log_event(self, event_at(EVENT_PRIOR, 0, start, end - start, access->before));
    event.kind = EVENT_WRITE;
    event.value = access->after;
    if (!(access->flags & (FLAG_ATOMIC | FLAG_SYNTHETIC)))
        event.flags &= ~FLAG_VALUE; // until access_flush() has seen it
    return log_event(self, event);
}

// A read of words that others are reading too. They keep their access records.
static struct event *read_beside_others(struct thread *self, const struct memory_access *access,
                                        const struct cell_run *run) {
    if (!access->cold)
        readers_join(self, run, summarise);
    struct event *event = log_access(self, access, run);
    if (access->cold || run->old.tag == CELL_SHARED)
        run_unlock(run);
    else
        set_all(run, BLANK_CELL(CELL_SHARED));
    return event;
}

// What a cell holds after a logged access. It keeps the site of a blind update, so that a look at
// the word by the same thread can be noticed.
static union cell cell_after(const struct thread *self, const struct memory_access *access) {
    site_id update = access->flags & FLAG_BLIND ? access->site : 0;
    if (access->cold)
        return CELL(logged, CELL_LOGGED, site_offset(update), access->writes ? ufo_hot.time : 0,
                    update ? self->tag : 0, site_context(update));
    return CELL(record, tag_in_mode(self->tag, access->writes ? MODE_WRITE : MODE_READ),
                site_offset(update), .context = site_context(update));
}

// Words that are only read ahead get no access record. They may lie past the end of the block,
// where the record would later pass for a use of the next one.
static void take_privately(const struct thread *self, const struct memory_access *access,
                           const struct cell_run *run) {
    uint16_t tag = tag_in_mode(self->tag, MODE_PRIVATE);
    uint32_t epoch = record_epoch();
    union cell accessed = CELL(record, tag, site_offset(access->site), access->writes ? epoch : 0,
                               epoch, site_context(access->site));
    for (size_t i = 0; i < run->count; i++) {
        bool is_ahead = run->word + i * WORD_SIZE >= access->address + access->size;
        cell_set(&run->cells[i], is_ahead ? BLANK_CELL(tag) : accessed);
    }
}

struct event *ownership_transfer(struct thread *self, const struct memory_access *access,
                                 const struct cell_run *run) {
    uint16_t tag = run->old.tag;
    CHECK(tag != CELL_LOCKED && (access->reads || access->writes));
    CHECK(run->count && run->word % WORD_SIZE == 0 &&
          run->word % PAGE_BYTES + run->count * WORD_SIZE <= PAGE_BYTES);
    if (!access->cold && record_is_blank(run->old)) {
        take_privately(self, access, run);
        return NULL;
    }
    log_plain_step(self);
    bool has_readers = tag == CELL_SHARED || (tag_is_owned(tag) && (tag & MODE_MASK) == MODE_READ);
    if (has_readers && !access->writes)
        return read_beside_others(self, access, run);
    displace_afresh(self, run, access->writes);
    struct event *event = log_access(self, access, run);
    if (!access->cold || access->writes || tag != CELL_LOGGED)
        set_all(run, cell_after(self, access));
    else
        run_unlock(run);
    return event;
}

union cell *ownership_place(struct thread *self, union cell *cell, uint16_t tag, uintptr_t word,
                            bool write) {
    if (tag_allows(tag, self->tag, write))
        return cell;
    return tag == CELL_SHARED && !write ? reader_record(reader_find(self, word), word) : NULL;
}

bool ownership_is_lost(const struct cell_run *run) {
    if (run->old.tag < CELL_FREED || tag_is_owned(run->old.tag))
        return false;
    run_unlock(run);
    return true;
}

void ownership_log_synthetic(struct thread *self, uintptr_t address, size_t size, bool write) {
    uintptr_t word = address & -(uintptr_t)WORD_SIZE;
    struct memory_access access = {
        0, address, size, !write, write, .cold = true, .flags = FLAG_SYNTHETIC};
    union cell *cell = shadow_peek(word);
    if (!cell || cell_tag(cell) == CELL_UNTOUCHED ||
        ownership_place(self, cell, cell_tag(cell), word, write))
        return;
    struct cell_run run = {word, 1, cell, cell_lock(cell)};
    if (ownership_is_lost(&run))
        return;
    if (write) {
        access.flags |= FLAG_VALUE;
        access.after = access_sample(address, size);
        run.old.tag = run.old.tag == CELL_OBJECT ? CELL_LOGGED : run.old.tag;
    }
    ownership_transfer(self, &access, &run);
}
