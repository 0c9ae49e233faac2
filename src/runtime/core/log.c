#include "runtime/core/log.h"

#include "runtime/base/real.h"
#include "runtime/core/module.h"

#include <string.h>

DEFINE_THREAD_STATE(log_state, offsetof(struct log_state, tallies));

void log_open(uint32_t flags) {
    if (!buffer_create(flags))
        return;
    module_write_all();
    buffer->header->magic = BUFFER_MAGIC;
}

void log_after_fork(struct thread *self) {
    buffer_after_fork();
    context_forget_definitions();
    if (self)
        REAL(memset)(log_state(self), 0, sizeof(struct log_state));
}

void log_out_of_memory(void) {
    buffer_cut(thread_now() + 1, PROCESS_NO_MEMORY);
}

inline void log_plain_step(struct thread *self) {
    // Only a thread that is not recorded itself may write another's log.
    CHECK(self == ufo_hot.thread || !ufo_hot.thread);
    uint32_t time = thread_tick();
    CHECK(time > 1 && time <= MAX_TIME);
    ufo_hot.time = time;
    ufo_hot.epoch = self->steered ? NO_EPOCH : time | EPOCH_BIT;
    atomic_store_explicit(&self->time, time, RELAXED);
}

void log_step(struct thread *self) {
    log_plain_step(self);
    log_state(self)->synchronised = ufo_hot.time;
}

void log_define_context(struct thread *self, uint32_t context) {
    log_state(self)->defined[context % DEFINED_CACHE_SIZE] = context;
    for (struct event event; context_take_definition(context, &event); context = event.size)
        log_event(self, event);
}

void log_add_tally(struct log_state *log, const struct event *event) {
    if (!plan_counts(event))
        return;
    CHECK(log->tally_count < MAX_TALLIES);
    struct log_tally *next = &log->tallies[log->tally_count];
    if (log->tally_count && next[-1].site == event_site(event) && next[-1].kind == event->kind)
        next[-1].count++;
    else if (log->tally_count < MAX_TALLIES)
        log->tallies[log->tally_count++] = (struct log_tally){event_site(event), event->kind, 1};
}

void log_flush(struct thread *self) {
    struct log_state *log = log_state(self);
    if (log->chunk && buffer->header)
        buffer->header->states[log->chunk_index] = CHUNK_FULL;
    log->chunk = NULL;
}

bool log_next_chunk(struct thread *self) {
    log_flush(self);
    struct log_state *log = log_state(self);
    struct buffer_header *header = buffer->header;
    if (!header)
        return false;
    if (!header->stop && !header->cut)
        log->chunk = buffer_take_chunk(&log->chunk_index);
    if (!log->chunk) {
        buffer_cut(ufo_hot.time, 0);
        return false;
    }
    self->may_outrun_ufo = log->chunk_index >= BACKLOG_CHUNKS; // all chunks before it are taken
    log->chunk->count = log->chunk_count = 0;
    log->chunk->thread = self->id;
    log->chunk->sequence = log->chunks_used++;
    return true;
}

void log_simple(struct thread *self, enum event_kind kind, site_id site, uint64_t address,
                uint64_t value) {
    log_step(self);
    log_event(self, event_at(kind, site, address, 0, value));
}
