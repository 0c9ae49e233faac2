// The first pass: which words threads share, where accesses divide them, and which blocks are
// freed.
#include "predict/model/loader.h"

static uint64_t spread(uint8_t mask) {
    uint64_t bits = 0;
    for (int byte = 0; byte < WORD_SIZE; byte++)
        bits |= mask >> byte & 1 ? UINT64_C(0xff) << byte * 8 : 0;
    return bits;
}

// A value that changes under a thread that only it has written is most likely a library's answer to
// that thread. One that changes while it is polled, or between threads, may be anybody's doing.
enum change sighting_update(struct sighting *sighting, const struct event *event, uint64_t word) {
    uint8_t mask = event_mask(event, word);
    bool reads = event->kind == EVENT_READ, has_value = event->flags & FLAG_VALUE;
    uint64_t bytes = has_value ? event->value << event->address % WORD_SIZE * 8 : 0;
    enum change change = CHANGE_NONE;
    if (reads && has_value && (bytes ^ sighting->bytes) & spread(mask & sighting->known))
        change = !(event->flags & FLAG_STACK) &&
                         (sighting->was_read || sighting->thread != event->thread)
                     ? CHANGE_FOREIGN
                     : CHANGE_OWN;
    if (has_value) {
        sighting->bytes = (sighting->bytes & ~spread(mask)) | (bytes & spread(mask));
        sighting->known |= mask;
    } else if (!reads) {
        sighting->known &= ~mask;
    }
    if (!reads && event->flags & FLAG_SPAN)
        sighting->known = 0;
    sighting->thread = event->thread;
    sighting->was_read = reads;
    return change;
}

static void count_word(struct word *word, const struct event *event, uint64_t address) {
    bool is_summary = event->kind == EVENT_SUMMARY;
    word->is_shared |= word->toucher && word->toucher != event->thread + 1;
    word->toucher = event->thread + 1;
    word->is_written |= is_summary ? summary_last_write(event) : event->kind == EVENT_WRITE;
    if (is_summary) {
        word->sighting.known = summary_last_write(event) ? 0 : word->sighting.known;
        return;
    }
    uint8_t mask = event_mask(event, address);
    word->cuts |= (mask ^ mask << 1) & 0xfe;
    enum change change = sighting_update(&word->sighting, event, address);
    word->is_written |= change != CHANGE_NONE;
    word->is_shared |= change == CHANGE_FOREIGN;
}

static void forget_word(void *unused, void *entry) {
    (void)unused;
    struct word *word = entry;
    word->toucher = 0;
    word->sighting.known = 0;
}

void census_add(struct loader *loader, const struct event *event) {
    if (event->kind == EVENT_LOCK || event->kind == EVENT_READ_LOCK || event->kind == EVENT_UNLOCK)
        lock_state_update(loader_lock(loader, event->address), event);
    if (event->kind == EVENT_REUSE)
        sync_keys_renew(loader->sync_keys, event);
    if (event->kind == EVENT_FREE || event->kind == EVENT_REUSE)
        census_block(loader, event);
    if (event->time < loader->scope->first_time)
        return;
    switch (event->kind) {
    case EVENT_READ:
    case EVENT_WRITE:
    case EVENT_SUMMARY:
        FOR_EACH_WORD (address, event)
            count_word(word_map_at(loader->words, address), event, address);
        break;
    case EVENT_FORGET:
    case EVENT_REUSE:
        word_map_visit(loader->words, event->address, event->size, false, forget_word, NULL);
        break;
    case EVENT_ALLOC:
        loader->alloc = *event;
        break;
    default:
        if (event_is_use(event))
            word_map_at(loader->words, event->address);
    }
}
