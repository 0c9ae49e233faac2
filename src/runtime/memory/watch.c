#include "runtime/memory/watch.h"

#include "runtime/core/module.h"
#include "runtime/heap/pages.h"
#include "runtime/memory/access.h"

enum {
    WATCH_LISTS = 1024,
    WATCHED_WORDS = 16,
    WATCHED_SECTIONS = 1024, // after the latest addition, so that a hot lock stops paying
};

struct watch_list {
    _Atomic uintptr_t lock;
    uint32_t added;
    uint32_t sections_left;
    struct watched {
        _Atomic uintptr_t place; // the address, times 16, plus the size; readers add at once
        uint64_t value;
    } words[WATCHED_WORDS];
};

static struct watch_list lists[WATCH_LISTS];
static _Atomic uint32_t lists_made;

static struct watch_list *list_of(const struct cell *object, uintptr_t lock) {
    struct watch_list *list = &lists[object->write_time % WATCH_LISTS];
    return object->write_time && list->lock == lock ? list : NULL;
}

void watch_add(struct thread *self, uintptr_t address, size_t size) {
    uintptr_t lock = self->held[self->held_count - 1].address, place = address << 4 | size;
    struct cell *object = shadow_peek(lock);
    // Any other memory could be unmapped before the next section.
    if (!object || cell_tag(object) != CELL_OBJECT ||
        !(heap_holds(address) || module_holds(address)))
        return;
    struct watch_list *list = list_of(object, lock);
    if (!list) {
        object->write_time = ++lists_made;
        list = &lists[object->write_time % WATCH_LISTS];
        for (int i = 0; i < WATCHED_WORDS; i++)
            list->words[i].place = 0;
        list->lock = lock;
    }
    list->sections_left = WATCHED_SECTIONS;
    for (int i = 0; i < WATCHED_WORDS; i++)
        if (list->words[i].place == place)
            return;
    struct watched *word = &list->words[list->added++ % WATCHED_WORDS];
    word->value = access_sample(address, size);
    word->place = place;
}

void watch_begin(const struct cell *object, uintptr_t lock) {
    struct watch_list *list = list_of(object, lock);
    for (int i = 0; list && i < WATCHED_WORDS; i++) {
        uintptr_t place = atomic_load_explicit(&list->words[i].place, RELAXED);
        if (place)
            list->words[i].value = access_sample(place >> 4, place & 15);
    }
}

static bool was_seen_written(uintptr_t address, uint32_t since) {
    const struct cell *cell = shadow_peek(address);
    uint16_t tag = cell_tag(cell);
    if (tag == CELL_LOGGED)
        return cell->write_time >= since;
    return tag != CELL_SHARED && (!tag_is_owned(tag) || (tag & MODE_MASK) != MODE_READ);
}

void watch_end(struct thread *self, const struct cell *object, uintptr_t lock, uint32_t since) {
    struct watch_list *list = list_of(object, lock);
    for (int i = 0; list && i < WATCHED_WORDS; i++) {
        uintptr_t place = atomic_load_explicit(&list->words[i].place, RELAXED);
        if (place && access_sample(place >> 4, place & 15) != list->words[i].value &&
            !was_seen_written(place >> 4, since))
            access_echo(self, place >> 4, place & 15, true);
    }
    if (list && !--list->sections_left)
        list->lock = 0;
}

void watch_forget_all(void) {
    for (int i = 0; i < WATCH_LISTS; i++)
        if (lists[i].lock)
            lists[i].lock = 0;
}
