#include "runtime/memory/access.h"

#include "runtime/core/log.h"
#include "runtime/memory/blind.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/private.h"
#include "runtime/memory/runs.h"
#include "runtime/memory/sampling.h"
#include "runtime/memory/sync.h"
#include "runtime/memory/unmapping.h"

enum { BYTES_AHEAD = 4 * READER_REACH };

DEFINE_THREAD_STATE(access_state, sizeof(struct access_state));

enum memory_state memory_state_at(uintptr_t address) {
    if (UNLIKELY(address < NULL_REACH))
        return MEMORY_NULL;
    const union cell *cell = shadow_cell(address);
    uint16_t tag = cell ? cell_tag(cell) : CELL_HEADER;
    if (UNLIKELY(tag == CELL_FREED || (tag == CELL_UNTOUCHED && page_is_dead(address))))
        return MEMORY_FREED;
    return tag == CELL_HEADER || tag == CELL_DEAD_HEADER ? MEMORY_UNTRACKED : MEMORY_LIVE;
}

// gcc copies a struct by calling the write hook, then the read hook, and only then copying. So a
// write that is followed by a read gets one more chance to be sampled.
static void flush_write(struct thread *self, struct pending_access *write, bool before_read) {
    const union cell *cell = shadow_peek(write->address);
    bool is_latest = cell_tag(cell) == CELL_LOGGED && cell->logged.write_time == write->time;
    if (is_latest && write->chunk == log_chunk_number(self) &&
        unmapping_has_spared(write->address, write->mark)) {
        write->event->value = access_sample(write->address, write->size);
        write->event->flags |= FLAG_VALUE;
    }
    if (!before_read || !write->chances--)
        write->address = 0;
}

// If the word has changed since the hook, the load may have seen either value, so both are logged.
static void flush_read(struct thread *self, struct pending_access *read) {
    uintptr_t address = read->address;
    read->address = 0;
    if (unmapping_has_spared(address, read->mark) &&
        access_sample(address, read->size) != read->value)
        ownership_log_synthetic(self, address, read->size, false);
}

void access_flush(struct thread *self, bool before_read) {
    struct access_state *state = access_state(self);
    if (state->write.address)
        flush_write(self, &state->write, before_read);
    if (state->read.address)
        flush_read(self, &state->read);
    if (atomic_load_explicit(&self->contested, RELAXED))
        ownership_log_synthetic(self, atomic_exchange(&self->contested, 0), WORD_SIZE, false);
}

void range_clear(uintptr_t start, size_t size) {
    readers_forget(start, size);
    shadow_clear(start, size);
}

// Returns how many of the words, from the first, the thread owns. In bulk data few records are up
// to date, so it is quicker to write them all than to test each.
ALWAYS_INLINE size_t record_owned(uint16_t own, union cell *cells, size_t count, site_id site,
                                  bool write) {
    uint32_t epoch = record_epoch();
    for (size_t i = 0; i < count; i++) {
        uint16_t tag = cell_tag(&cells[i]);
        if (!tag_allows(tag, own, write))
            return i;
        record_write(&cells[i], epoch, site_context(site), site_offset(site), write);
        if (!cell_keeps_record(&cells[i], tag, epoch, write))
            return i;
    }
    return count;
}

// Returns how many of one reader shadow's words, from the first, the thread may read.
static size_t record_mixed(struct thread *self, union cell *cells, size_t count, site_id site,
                           uintptr_t word) {
    __builtin_prefetch(*reader_cache_entry(word + BYTES_AHEAD), 1);
    unsigned left = (1U << count) - 1;
    struct reader_shadow *reader = count == READER_WORDS ? reader_in_cache(self->tag, word) : NULL;
    if (reader)
        left &= ~reader_sweep(reader, site);
    for (; left; left &= left - 1) {
        size_t i = __builtin_ctz(left);
        if (!range_record_word(self, &cells[i], word + i * WORD_SIZE, site, false))
            return i;
    }
    return count;
}

static size_t record_read(struct thread *self, union cell *cells, size_t count, site_id site,
                          uintptr_t start) {
    size_t done = 0;
    FOR_EACH_STRETCH (word, next, start, start + count * WORD_SIZE, READER_REACH) {
        size_t wanted = (next - word) / WORD_SIZE;
        __builtin_prefetch(&cells[done + BYTES_AHEAD / WORD_SIZE]);
        size_t got = record_owned(self->tag, &cells[done], wanted, site, false);
        if (got < wanted)
            got = record_mixed(self, &cells[done], wanted, site, word);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

uintptr_t range_record_long(struct thread *self, site_id site, uintptr_t at, uintptr_t end,
                            bool write) {
    FOR_EACH_STRETCH (first, next, at, end, 1 << SMALL_REGION_SHIFT) {
        union cell *cells = shadow_peek(first);
        uintptr_t word = first & -(uintptr_t)WORD_SIZE;
        size_t count = (next - word + WORD_SIZE - 1) / WORD_SIZE;
        size_t done = !cells  ? 0
                      : write ? record_owned(self->tag, cells, count, site, true)
                              : record_read(self, cells, count, site, word);
        if (done < count)
            return done ? word + done * WORD_SIZE : first;
    }
    return end;
}

static void make_pending(struct thread *self, const struct memory_access *access,
                         struct event *event, uintptr_t code) {
    struct access_state *state = access_state(self);
    *(access->writes ? &state->write : &state->read) = (struct pending_access){
        access->address,  access->before,        event, ufo_hot.time, log_chunk_number(self),
        unmapping_mark(), (uint8_t)access->size, 1,     code};
    if (!access->writes && access->cold && held_locks(self)->count && !(event->flags & FLAG_STACK))
        sync_watch(self, access->address, access->size);
}

// If a store ends a blind update, flags the load that began it, which is the thread's latest step.
static bool ends_blind_update(struct thread *self, const struct memory_access *store,
                              uintptr_t code) {
    const struct pending_access *read = &access_state(self)->read;
    if (!read->event || read->time != ufo_hot.time || read->chunk != log_chunk_number(self))
        return false;
    struct event *load = read->event;
    if (load->address != store->address || load->size != store->size ||
        blind_find_write(event_site(load), read->code, load->address) != code ||
        !blind_admit(store->site, store->cold && !(load->flags & FLAG_SPAN)))
        return false;
    load->flags |= FLAG_BLIND;
    return true;
}

// `old` is what the cell of a plain access held. Returns the flag for its event, if there is one.
static uint8_t judge_blindness(struct thread *self, const struct memory_access *access,
                               struct access_record old, uintptr_t code) {
    bool is_one_word = access->flags & FLAG_VALUE;
    if (access->writes)
        return is_one_word && ends_blind_update(self, access, code) ? FLAG_BLIND : 0;
    if (blind_is_own(self, old) &&
        !(is_one_word && blind_find_write(access->site, code, access->address)))
        blind_distrust(old);
    return 0;
}

// Takes the words from `word` on whose cells are alike, and logs the access to them. Returns the
// word at which to go on, which is `word` itself if that has to be looked at again.
static uintptr_t access_words(struct thread *self, struct memory_access *access, uintptr_t word,
                              uintptr_t code) {
    union cell *cells = shadow_peek(word);
    if (cell_tag(cells) == CELL_UNTOUCHED && page_touch(self, word, !access->cold) &&
        tag_allows(cell_tag(cells), self->tag, true))
        return word;
    bool scans = !access->cold && !access->writes && access->flags & FLAG_VALUE;
    if (access->flags & FLAG_VALUE)
        access_sample(access->address, access->size); // if this faults, no cell is left locked
    struct cell_run run = scans ? run_lock_ahead(self, access, word) : run_lock(self, access, word);
    uintptr_t next = run_end(&run);
    if (ownership_is_lost(&run))
        return word; // to be checked again
    struct memory_access taken = *access;
    taken.flags |= judge_blindness(self, access, run.old, code);
    if (scans && run.count > 1 && !record_is_blank(run.old)) {
        taken.address = run.word < word ? run.word : taken.address;
        taken.size = next - taken.address;
        taken.flags &= ~FLAG_VALUE;
    }
    if (access->flags & FLAG_VALUE)
        access->before = taken.before = access_sample(access->address, access->size);
    struct event *event = ownership_transfer(self, &taken, &run);
    if (event && access->flags & FLAG_VALUE)
        make_pending(self, access, event, code);
    return next;
}

// A re-run skips the fast path of the hooks. This repeats the choice that they would have made, so
// that it logs the same events as the first run.
static bool is_new_site(const struct memory_access *access, const union cell *cell) {
    return access->flags & FLAG_VALUE ? cell_epoch(cell, access->writes) != record_epoch() &&
                                            sampling_take_new(access->site)
                                      : access->cold;
}

// For a word that has no cell. Returns whether the access is recorded for its whole region.
static bool record_privately(struct thread *self, struct memory_access *access, uintptr_t word,
                             uintptr_t code) {
    enum privacy standing = private_standing(self, word, access->writes);
    if (standing == PRIVACY_OFFERED && access->size <= LONGEST_COLD_RANGE)
        access->cold = access->cold || sampling_is_cold(code) ||
                       (process.threaded && sampling_take_new(access->site));
    return (standing == PRIVACY_HELD || (standing == PRIVACY_OFFERED && !access->cold)) &&
           private_record(self, access->site, word, access->writes);
}

enum memory_state access_perform(struct thread *self, struct memory_access *access, uintptr_t code,
                                 uintptr_t *stopped_at) {
    uintptr_t end = access->address + access->size;
    bool prepared = false;
    for (uintptr_t word = access->address & -(uintptr_t)WORD_SIZE; word < end;) {
        if (!(access->flags & FLAG_VALUE) && !access->cold &&
            (word = range_record(self, access->site, word, end, access->writes)) >= end)
            break;
        union cell *cell = shadow_peek(word);
        if (!cell && record_privately(self, access, word, code)) {
            word = align_up(word + 1, RUN_SIZE);
            continue;
        }
        uint16_t tag = cell ? cell_await_tag(cell) : CELL_UNTOUCHED;
        union cell *place = ownership_place(self, cell, tag, word, access->writes);
        if (place && (tag_is_private(tag) || !is_new_site(access, cell) || !process.threaded)) {
            if (cell_record_site(cell, tag, place, access->site, access->writes))
                word += WORD_SIZE;
            continue;
        }
        *stopped_at = word > access->address ? word : access->address;
        enum memory_state state = memory_state_at(*stopped_at);
        if (UNLIKELY(state != MEMORY_LIVE))
            return state;
        if (!prepared) {
            access_flush(self, !access->writes);
            access->cold |=
                place ||
                ((access->size <= LONGEST_COLD_RANGE || process.options & RUN_EXACT) &&
                 sampling_is_cold(code)) ||
                (access->flags & FLAG_VALUE && process.threaded && sampling_take_new(access->site));
            prepared = true;
        }
        word = access_words(self, access, word, code);
    }
    return MEMORY_LIVE;
}

void access_forget(struct thread *self, uintptr_t address, size_t size) {
    uintptr_t start = align_up(address, WORD_SIZE);
    // A stack in a heap block has to keep its cells, which also describe the block.
    if (size < 2 * WORD_SIZE || heap_holds(address))
        return;
    size = (address + size - start) & -(size_t)WORD_SIZE;
    range_clear(start, size);
    if (process.threaded) {
        log_step(self);
        log_event(self, event_at(EVENT_FORGET, 0, start, size, 0));
    }
}

void access_use(struct thread *self, site_id site, uintptr_t address) {
    if (!process.threaded || !heap_holds(address))
        return;
    union cell *cell = shadow_peek(address);
    uint16_t tag = cell_tag(cell);
    if (tag_allows(tag, self->tag, false) && cell_record_site(cell, tag, cell, site, false))
        return;
    // The cell must stop being private or untouched. Otherwise the block's free could go unlogged.
    page_touch(self, address, false);
    struct cell_run run = {address & -(uintptr_t)WORD_SIZE, 1, cell, cell_lock(cell)};
    log_step(self);
    bool was_private = tag_is_owned(run.old.tag) && tag_is_private(run.old.tag);
    if (was_private)
        ownership_displace(self, &run, false);
    log_event(self, event_at(EVENT_USE, site, address, 1, 0));
    if (was_private || run.old.tag == CELL_UNTOUCHED)
        cell_set(cell, BLANK_CELL(CELL_LOGGED));
    else
        cell_unlock(cell, run.old.tag);
}

struct cell_run access_lock_atomic(struct thread *self, const struct memory_access *access) {
    uintptr_t word = access->address & -(uintptr_t)WORD_SIZE;
    union cell *cell = shadow_peek(word);
    if (cell_tag(cell) == CELL_UNTOUCHED)
        page_touch(self, word, false);
    access_sample(access->address, 1); // if this faults, no cell is left locked
    return (struct cell_run){word, 1, cell, cell_lock(cell)};
}

// Whether an atomic operation is logged exactly even if its thread owns the word. A write may let
// another thread free a block, so its order among the thread's uses has to be known.
static bool needs_exact_event(struct thread *self, const struct memory_access *access,
                              struct access_record old, uintptr_t code) {
    if (tag_is_owned(old.tag) && tag_is_private(old.tag) && tag_allows(old.tag, self->tag, true))
        return access->writes && sampling_is_cold(code);
    if (access->reads && blind_is_own(self, old) &&
        !(access->adds && blind_drops_result(access->site, code))) {
        blind_distrust(old);
        return true;
    }
    return access->writes && !record_is_blank(old) && sampling_is_warm(code);
}

// A write to a shared word ends the thread's epoch with a step that has no event, so that a summary
// dates the uses that come after the write later than the write. Half of the process's steps are
// kept for events.
static void record_atomic(struct thread *self, const struct memory_access *access,
                          union cell *place, uint16_t tag) {
    record_write(place, record_epoch(), site_context(access->site), site_offset(access->site),
                 access->writes);
    if (access->writes && !tag_is_private(tag) && process.threaded && ufo_hot.time < MAX_TIME / 2)
        log_step(self);
}

void access_finish_atomic(struct thread *self, struct memory_access *access,
                          const struct cell_run *run, uintptr_t code) {
    log_state(self)->synchronised = ufo_hot.time + 1;
    uint16_t tag = run->old.tag;
    access->cold = tag != CELL_FREED && needs_exact_event(self, access, run->old, code);
    union cell *place =
        access->cold ? NULL : ownership_place(self, run->cells, tag, run->word, access->writes);
    if (place)
        record_atomic(self, access, place, tag);
    if (place || tag == CELL_FREED) {
        cell_unlock(run->cells, tag);
        return;
    }
    access->cold = access->cold || sampling_is_cold(code);
    if (access->adds && access->flags & FLAG_VALUE &&
        (access->cold || !record_is_blank(run->old)) && blind_drops_result(access->site, code) &&
        blind_admit(access->site, access->cold))
        access->flags |= FLAG_BLIND;
    ownership_transfer(self, access, run);
}
