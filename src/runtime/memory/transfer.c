#include "runtime/memory/transfer.h"

#include "runtime/core/log.h"
#include "runtime/core/process.h"
#include "runtime/memory/readers.h"

static bool is_current(struct stamp stamp) {
    return stamp.access_time >= thread_slots[slot_of_tag(stamp.tag)].since && stamp.access_time > 1;
}

bool stamp_is_blank(struct stamp stamp) {
    return stamp.tag == CELL_UNTOUCHED || !process.threaded ||
           (tag_is_owned(stamp.tag) && (stamp.tag & MODE_MASK) == MODE_PRIVATE &&
            !is_current(stamp));
}

static void summarise(struct thread *self, const struct run *run, struct stamp stamp,
                      bool overwriting) {
    if (!is_current(stamp))
        return;
    const struct slot *slot = &thread_slots[slot_of_tag(stamp.tag)];
    uint32_t last_write = stamp.write_time >= slot->since ? stamp.write_time : 0;
    struct event summary =
        event_at(EVENT_SUMMARY, site_make(stamp.context, stamp.offset), run->word,
                 run->count * WORD_SIZE, summary_value(last_write, stamp.access_time));
    log_about(self, slot->id, &summary);
    struct thread *owner = overwriting ? atomic_load_explicit(&slot->thread, RELAXED) : NULL;
    if (owner && owner != self &&
        atomic_load_explicit(&owner->time, RELAXED) == stamp.access_time &&
        !atomic_load_explicit(&owner->waiting, RELAXED))
        atomic_store_explicit(&owner->contested, run->word, RELAXED);
}

void transfer_displace(struct thread *self, const struct run *run, bool overwriting) {
    if (tag_is_owned(run->old.tag)) {
        summarise(self, run, run->old, overwriting);
    } else if (run->old.tag == CELL_SHARED) {
        struct stamp stamp;
        for (uint32_t list = run->old.write_time; readers_pop(self, run->word, &list, &stamp);)
            summarise(self, run, stamp, overwriting);
    }
}

static void set_all(const struct run *run, struct stamp stamp) {
    for (size_t i = 0; i < run->count; i++)
        cell_set(&run->cells[i], stamp);
}

static void unlock_all(const struct run *run) {
    for (size_t i = 0; i < run->count; i++)
        cell_unlock(&run->cells[i], run->old.tag);
}

static struct event *log_access(struct thread *self, const struct access *access,
                                const struct run *run) {
    uintptr_t start = access->address > run->word ? access->address : run->word;
    uintptr_t end = run->word + run->count * WORD_SIZE;
    end = access->address + access->size < end ? access->address + access->size : end;
    struct event event = event_at(EVENT_READ, access->site, start, end - start, access->before);
    event.flags = access->flags | (access->cold ? 0 : FLAG_SPAN) |
                  (start >= self->stack_low && start < self->stack_high ? FLAG_STACK : 0);
    if (!access->writes)
        return log_event(self, event);
    if (access->reads)
        log_event(self, event);
    else if (access->cold && access->flags & FLAG_VALUE && run->old.tag != CELL_LOGGED)
        log_event(self, event_at(EVENT_PRIOR, 0, start, end - start, access->before));
    event.kind = EVENT_WRITE;
    event.value = access->after;
    if (!(access->flags & (FLAG_ATOMIC | FLAG_ECHO)))
        event.flags &= ~FLAG_VALUE; // until access_settle() has seen it
    return log_event(self, event);
}

static void join_readers(struct thread *self, const struct run *run, bool keep_others) {
    for (size_t i = 0; i < run->count; i++) {
        uint32_t others = keep_others ? run->cells[i].write_time : 0;
        uint32_t list = readers_add(self, run->word + i * WORD_SIZE, others);
        cell_set(&run->cells[i], (struct stamp){CELL_SHARED, .write_time = list ? list : others});
    }
}

// Reading leaves other readers in place, unless their list has grown long. A second reader turns
// the first one out, which joins the list if it comes back.
static struct event *read_beside_others(struct thread *self, const struct access *access,
                                        const struct run *run) {
    bool keep_others = run->old.tag == CELL_SHARED &&
                       (run->count > 1 || !readers_are_many(run->word, run->old.write_time));
    if (!access->cold && !keep_others)
        transfer_displace(self, run, false);
    struct event *event = log_access(self, access, run);
    if (access->cold)
        unlock_all(run);
    else
        join_readers(self, run, keep_others);
    return event;
}

struct event *transfer(struct thread *self, const struct access *access, const struct run *run) {
    uint16_t tag = run->old.tag;
    if (!access->cold && stamp_is_blank(run->old)) {
        set_all(run, (struct stamp){tag_in_mode(self->tag, MODE_PRIVATE), site_offset(access->site),
                                    access->writes ? ufo_hot.time : 0, ufo_hot.time,
                                    site_context(access->site)});
        return NULL;
    }
    log_step(self);
    bool has_readers = tag == CELL_SHARED || (tag_is_owned(tag) && (tag & MODE_MASK) == MODE_READ);
    if (has_readers && !access->writes)
        return read_beside_others(self, access, run);
    transfer_displace(self, run, access->writes);
    struct event *event = log_access(self, access, run);
    if (!access->cold)
        set_all(run, (struct stamp){
                         .tag = tag_in_mode(self->tag, access->writes ? MODE_WRITE : MODE_READ)});
    else if (access->writes || tag != CELL_LOGGED)
        set_all(run, (struct stamp){CELL_LOGGED, .write_time = access->writes ? ufo_hot.time : 0});
    else
        unlock_all(run);
    return event;
}
