#include "predict/filter/accesses.h"

#include "predict/containers/thread_table.h"
#include "predict/containers/word_map.h"

enum { NEAR_RECORDS = 2, LONGEST_HOT_LIST = 6, OVERWRITES_KEPT = 1024, MOST_UPDATERS = 64 };

static const uint32_t LAST_TOUCHED = UINT32_MAX;

// What one thread has done to a word, as positions that are 0 for never. Lists chain records by
// their index, and 0 ends a list.
struct word_record {
    uint32_t thread;
    uint32_t next;
    uint32_t used;
    uint32_t entered;               // when it last began a section on a lock here
    uint32_t read_first, read_last; // between these, it relies on the word's current value
};

// The hot records of a word that many threads use. A write need only look at those that were
// touched since the last write, so these form a list, chained by their threads + 1.
struct crowd {
    struct thread_table records;
    uint32_t touched;
};

struct filter_word {
    uint32_t writer;
    uint32_t written; // a position; 0 if never
    // Hot code has one record for each thread. The first two are kept in place, to spare the cache,
    // and the rest in the list `hot`. If they are many, all are in a crowd instead.
    union {
        struct word_record near[NEAR_RECORDS];
        struct crowd crowd;
    };
    uint32_t hot;
    uint32_t cold;  // a list with a record for every access by cold code, the latest first
    uint32_t value; // the low half of what an atomic store wrote
    uint8_t mask;   // the bytes written
    bool is_atomic;
    bool is_silent; // another thread had stored the same value, so a read could take either
    bool has_crowd : 1, has_updaters : 1;
    void *slot;
};

// A write, made under a lock, that replaced a value which another thread had read. In a schedule
// that has this write, the reader cannot stop between `after` and `until` with that lock held: the
// write would have to come before the reader's section, and the read would see the new value. This
// is what makes "lock; if (p) use(p); unlock" safe against "lock; p = NULL; unlock; free".
struct overwrite {
    struct lock_history *lock;
    uint32_t after, until;
    uint32_t writer, written;
};

struct accesses {
    struct order *order;
    GDestroyNotify free_slot;
    struct word_map *words;
    GArray *records;
    uint32_t spare_records; // a list
    size_t crowds;          // how many words have one
    // word -> array of struct word_use: each thread's last write that a blind update has passed
    // without following it. The next real read follows them all.
    GHashTable *updaters;
    GArray **overwrites; // by the thread that had read
};

struct accesses *accesses_new(struct order *order, GDestroyNotify free_slot) {
    return NEW(struct accesses, order, free_slot, word_map_new(sizeof(struct filter_word)),
               g_array_set_size(ARRAY_OF(struct word_record), 1), 0, 0,
               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
               g_new0(GArray *, order->thread_count));
}

void accesses_free(struct accesses *accesses) {
    accesses_drop(accesses, 0, UINT64_MAX, NULL, NULL);
    assert(!accesses->crowds);
    for (uint32_t thread = 0; thread < accesses->order->thread_count; thread++)
        g_clear_pointer(&accesses->overwrites[thread], g_array_unref);
    word_map_free(accesses->words);
    g_array_unref(accesses->records);
    g_hash_table_unref(accesses->updaters);
    g_free(accesses->overwrites);
    g_free(accesses);
}

void accesses_prefetch(struct accesses *accesses, uint64_t address) {
    word_map_prefetch(accesses->words, address);
}

void *accesses_prefetch_record(struct accesses *accesses, const struct event *event) {
    const struct filter_word *word =
        accesses->crowds ? word_map_find(accesses->words, event->address) : NULL;
    if (!word || !word->has_crowd)
        return NULL;
    const struct word_record *record =
        thread_table_guess(&word->crowd.records, sizeof *record, event->thread);
    __builtin_prefetch(&record->thread);
    __builtin_prefetch(&record->read_last);
    return word->slot;
}

static struct word_record *record_at(const struct accesses *accesses, uint32_t index) {
    return &g_array_index(accesses->records, struct word_record, index);
}

// The result lasts until the next record is added.
static struct word_record *push_record(struct accesses *accesses, uint32_t *list, uint32_t thread) {
    uint32_t index = accesses->spare_records ?: accesses->records->len;
    if (accesses->spare_records)
        accesses->spare_records = record_at(accesses, index)->next;
    else
        g_array_set_size(accesses->records, index + 1);
    *record_at(accesses, index) = (struct word_record){.next = *list, .thread = thread};
    *list = index;
    return record_at(accesses, index);
}

static struct word_record *member_of(struct crowd *crowd, uint32_t thread) {
    return thread_table_find(&crowd->records, sizeof(struct word_record), thread)
               ?: thread_table_add(&crowd->records, sizeof(struct word_record), thread);
}

static struct word_record *touch_member(struct crowd *crowd, uint32_t thread) {
    struct word_record *record = member_of(crowd, thread);
    if (!record->next) {
        record->next = crowd->touched;
        crowd->touched = thread + 1;
    }
    return record;
}

static void drop_list(struct accesses *accesses, uint32_t list) {
    for (uint32_t next; list; list = next) {
        struct word_record *record = record_at(accesses, list);
        next = record->next;
        record->next = accesses->spare_records;
        accesses->spare_records = list;
    }
}

static void add_member(struct crowd *crowd, struct word_record record) {
    struct word_record *member = touch_member(crowd, record.thread);
    record.next = member->next;
    *member = record;
}

static void form_crowd(struct accesses *accesses, struct filter_word *word) {
    struct crowd crowd = {.touched = LAST_TOUCHED};
    for (uint32_t at = word->hot; at; at = record_at(accesses, at)->next)
        add_member(&crowd, *record_at(accesses, at));
    for (int i = NEAR_RECORDS; i--;)
        add_member(&crowd, word->near[i]);
    drop_list(accesses, word->hot);
    word->hot = 0;
    word->crowd = crowd;
    word->has_crowd = true;
    accesses->crowds++;
}

static struct word_record *far_record(struct accesses *accesses, struct filter_word *word,
                                      uint32_t thread) {
    unsigned length = 0;
    for (uint32_t at = word->hot; at; at = record_at(accesses, at)->next, length++)
        if (record_at(accesses, at)->thread == thread)
            return record_at(accesses, at);
    if (length < LONGEST_HOT_LIST)
        return push_record(accesses, &word->hot, thread);
    form_crowd(accesses, word);
    return touch_member(&word->crowd, thread);
}

// Finds or adds the thread's hot record.
static inline struct word_record *hot_record(struct accesses *accesses, struct filter_word *word,
                                             uint32_t thread) {
    if (word->has_crowd)
        return touch_member(&word->crowd, thread);
    for (struct word_record *near = word->near; near < word->near + NEAR_RECORDS; near++)
        if (near->thread == thread || (!near->used && !near->entered)) {
            near->thread = thread;
            return near;
        }
    return far_record(accesses, word, thread);
}

static void overwrite_clear(void *overwrite) {
    lock_history_release(((struct overwrite *)overwrite)->lock);
}

static void add_overwrites(struct accesses *accesses, const struct word_record *reader,
                           uint32_t writer, uint32_t position) {
    GArray **all = &accesses->overwrites[reader->thread];
    FOR_EACH_IN (const struct held, held, accesses->order->threads[writer].held) {
        const struct section *last =
            lock_history_find(held->history, reader->thread, reader->read_last);
        if (held->shared || (!last && reader->read_first == reader->read_last))
            continue;
        if (length_of(*all) == 2 * OVERWRITES_KEPT)
            g_array_remove_range(*all, 0, OVERWRITES_KEPT);
        APPEND(*all, struct overwrite, lock_history_retain(held->history), reader->read_first,
               last ? last->unlock + 1 : reader->read_last, writer, position);
        g_array_set_clear_func(*all, overwrite_clear);
    }
}

static void end_read(struct accesses *accesses, struct word_record *record, uint32_t writer,
                     uint32_t position, bool must_follow) {
    if (record->read_last && must_follow &&
        order_reach(accesses->order, writer, record->thread) < record->read_last)
        add_overwrites(accesses, record, writer, position);
    record->read_first = record->read_last = 0;
}

// A write that must follow the previous write must also follow each read of that write, if the read
// runs at all. Records do not say which bytes were read, so only a write of the same bytes counts.
static void end_reads(struct accesses *accesses, struct filter_word *word, uint32_t writer,
                      uint32_t position, uint8_t mask, bool is_blind) {
    bool follows =
        mask && (mask == 0xff || mask == word->mask) &&
        (is_blind || order_reach(accesses->order, writer, word->writer) >= word->written);
    for (int i = 0; i < NEAR_RECORDS && !word->has_crowd; i++)
        end_read(accesses, &word->near[i], writer, position, follows);
    for (uint32_t at = word->hot; at; at = record_at(accesses, at)->next)
        end_read(accesses, record_at(accesses, at), writer, position, follows);
    struct crowd *crowd = word->has_crowd ? &word->crowd : NULL;
    while (crowd && crowd->touched != LAST_TOUCHED) {
        struct word_record *record = member_of(crowd, crowd->touched - 1);
        crowd->touched = record->next;
        record->next = 0;
        end_read(accesses, record, writer, position, follows);
    }
    for (uint32_t at = word->cold; at && record_at(accesses, at)->used >= word->written;
         at = record_at(accesses, at)->next)
        end_read(accesses, record_at(accesses, at), writer, position, follows);
}

static void set_writer(struct filter_word *word, uint32_t thread, uint32_t position, uint8_t mask) {
    word->writer = thread;
    word->written = position;
    word->mask = mask;
    word->is_atomic = word->is_silent = false;
}

// Sets the word's last write aside for later readers. False if there is no room for it.
static bool pass_write(struct accesses *accesses, struct filter_word *word) {
    if (!word->has_updaters)
        g_hash_table_insert(accesses->updaters, word, ARRAY_OF(struct word_use));
    word->has_updaters = true;
    GArray *updaters = g_hash_table_lookup(accesses->updaters, word);
    FOR_EACH_IN (struct word_use, updater, updaters)
        if (updater->thread == word->writer) {
            updater->position = word->written;
            return true;
        }
    return updaters->len < MOST_UPDATERS &&
           APPEND(updaters, struct word_use, word->writer, word->written);
}

static void forget_updaters(struct accesses *accesses, struct filter_word *word) {
    if (word->has_updaters)
        g_hash_table_remove(accesses->updaters, word);
    word->has_updaters = false;
}

static void follow_writes(struct accesses *accesses, const struct event *read,
                          struct filter_word *word) {
    uint32_t position = position_of(read->time, PHASE_STEP);
    if (read->flags & FLAG_BLIND && (word->writer == read->thread || pass_write(accesses, word)))
        return;
    order_add(accesses->order, read->thread, position, word->writer, word->written);
    const GArray *updaters =
        word->has_updaters ? g_hash_table_lookup(accesses->updaters, word) : NULL;
    FOR_EACH_IN (const struct word_use, updater, updaters)
        order_add(accesses->order, read->thread, position, updater->thread, updater->position);
}

static void access_word(struct accesses *accesses, const struct event *event,
                        struct filter_word *word, uint8_t mask) {
    uint32_t position = position_of(event->time, PHASE_STEP);
    bool writes = event->kind == EVENT_WRITE, hot = event->flags & FLAG_SPAN;
    bool is_blind = event->flags & FLAG_BLIND;
    // Hot code goes on unlogged, so it may read any byte that it does not write here.
    uint8_t read_mask = hot ? (writes ? ~mask : 0xff) : writes ? 0 : mask;
    if (read_mask & word->mask && (hot || !word->is_silent))
        follow_writes(accesses, event, word);
    if (writes && (!is_blind || !((hot ? 0xff : mask) & word->mask)))
        forget_updaters(accesses, word);
    if (writes) {
        bool is_atomic = event->flags & FLAG_ATOMIC && event->flags & FLAG_VALUE && !is_blind;
        bool is_silent = is_atomic && word->is_atomic && word->value == (uint32_t)event->value &&
                         (word->is_silent || word->writer != event->thread);
        end_reads(accesses, word, event->thread, position, hot ? 0xff : mask, is_blind);
        set_writer(word, event->thread, position, hot ? 0xff : mask);
        word->value = (uint32_t)event->value;
        word->is_atomic = is_atomic;
        word->is_silent = is_silent;
    }
    if (event->flags & FLAG_SYNTHETIC)
        return;
    struct word_record *record = hot ? hot_record(accesses, word, event->thread)
                                     : push_record(accesses, &word->cold, event->thread);
    record->used = position;
    if (!is_blind && (hot || (!writes && (!word->written || mask & word->mask))))
        record->read_first = record->read_last = position;
}

void accesses_add(struct accesses *accesses, const struct event *event) {
    FOR_EACH_WORD (address, event)
        access_word(accesses, event, word_map_at(accesses->words, address),
                    event_mask(event, address));
}

void accesses_add_summary(struct accesses *accesses, const struct event *event,
                          struct summary_times times) {
    FOR_EACH_WORD (address, event) {
        struct filter_word *word = word_map_at(accesses->words, address);
        if (times.written)
            set_writer(word, event->thread, position_of(times.written, PHASE_WRITES), 0xff);
        struct word_record *record = hot_record(accesses, word, event->thread);
        if (!(event->flags & FLAG_SYNTHETIC))
            record->used = MAX(record->used, position_of(times.accessed, PHASE_USES));
        if (record->read_last || !(event->flags & FLAG_BLIND))
            record->read_last = position_of(times.accessed, PHASE_READS);
    }
}

void **accesses_touch(struct accesses *accesses, const struct event *event) {
    struct filter_word *word = word_map_at(accesses->words, event->address);
    if (event_is_use(event))
        hot_record(accesses, word, event->thread)->used = position_of(event->time, PHASE_STEP);
    return &word->slot;
}

void accesses_enter(struct accesses *accesses, const struct event *lock) {
    struct filter_word *word = word_map_at(accesses->words, lock->address);
    hot_record(accesses, word, lock->thread)->entered = position_of(lock->time, PHASE_STEP);
}

struct drop {
    struct accesses *accesses;
    use_visitor *visit;
    void *state;
};

static void visit_uses(const struct drop *drop, const struct word_record *record) {
    if (record->entered)
        drop->visit(drop->state, (struct word_use){record->thread, record->entered});
    if (record->used)
        drop->visit(drop->state, (struct word_use){record->thread, record->used});
}

static void visit_word(void *state, void *entry) {
    const struct drop *drop = state;
    struct filter_word *word = entry;
    for (int i = 0; i < NEAR_RECORDS && !word->has_crowd; i++)
        visit_uses(drop, &word->near[i]);
    for (uint32_t at = word->hot; at; at = record_at(drop->accesses, at)->next)
        visit_uses(drop, record_at(drop->accesses, at));
    for (uint32_t at = word->cold; at; at = record_at(drop->accesses, at)->next)
        visit_uses(drop, record_at(drop->accesses, at));
    const GArray *crowd = word->has_crowd ? word->crowd.records.entries : NULL;
    FOR_EACH_IN (const struct word_record, record, crowd)
        visit_uses(drop, record);
}

void accesses_visit(struct accesses *accesses, uint64_t address, use_visitor *visit, void *state) {
    word_map_visit(accesses->words, address, 1, false, visit_word,
                   &(struct drop){accesses, visit, state});
}

static void drop_word(void *state, void *entry) {
    const struct drop *drop = state;
    struct filter_word *word = entry;
    if (drop->visit)
        visit_word(state, entry);
    drop_list(drop->accesses, word->hot);
    drop_list(drop->accesses, word->cold);
    if (word->has_crowd)
        thread_table_clear(&word->crowd.records);
    drop->accesses->crowds -= word->has_crowd;
    forget_updaters(drop->accesses, word);
    g_clear_pointer(&word->slot, drop->accesses->free_slot);
}

void accesses_drop(struct accesses *accesses, uint64_t address, uint64_t size, use_visitor *visit,
                   void *state) {
    word_map_visit(accesses->words, address, size, true, drop_word,
                   &(struct drop){accesses, visit, state});
}

bool accesses_precede(const struct accesses *accesses, struct word_use use, uint32_t freer) {
    if (order_reach(accesses->order, freer, use.thread) >= use.position)
        return true;
    const GArray *all = accesses->overwrites[use.thread];
    for (unsigned i = length_of(all); i--;) {
        const struct overwrite *write = &g_array_index(all, struct overwrite, i);
        if (write->after < use.position && use.position < write->until &&
            order_reach(accesses->order, freer, write->writer) >= write->written &&
            section_of_use(write->lock, use))
            return true;
    }
    return false;
}
