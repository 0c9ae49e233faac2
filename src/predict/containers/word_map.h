// A sparse array with one zero-initialised entry for each 8-byte word of a program's memory.
#ifndef UFO_PREDICT_WORD_MAP_H
#define UFO_PREDICT_WORD_MAP_H

#include "trace/event.h"

#include <glib.h>

enum { LEAF_WORDS = 64, LEAF_REACH = LEAF_WORDS * WORD_SIZE, RECENT_LEAVES = 1 << 12 };

struct word_leaf {
    uint64_t number;
    uint64_t present; // a bit for each word
    _Alignas(8) char entries[];
};

struct recent_leaf {
    uint64_t number;
    struct word_leaf *leaf;
};

struct word_map {
    size_t entry_size;
    GHashTable *leaves;
    GPtrArray *slabs; // the leaves' memory
    GPtrArray *spare_leaves;
    struct recent_leaf recent[RECENT_LEAVES];
};

struct word_map *word_map_new(size_t entry_size);
void word_map_free(struct word_map *map);

// NULL if there is none.
struct word_leaf *word_map_find_leaf(struct word_map *map, uint64_t number);
// Makes it if need be.
struct word_leaf *word_map_leaf(struct word_map *map, uint64_t number);

static inline struct word_leaf *word_map_recent_leaf(const struct word_map *map, uint64_t number) {
    const struct recent_leaf *recent = &map->recent[number % RECENT_LEAVES];
    return G_LIKELY(recent->number == number) ? recent->leaf : NULL;
}

// Starts to bring an entry into the cache, if it exists.
static inline void word_map_prefetch(struct word_map *map, uint64_t address) {
    uint64_t number = address / LEAF_REACH, index = address / WORD_SIZE % LEAF_WORDS;
    const struct word_leaf *leaf =
        word_map_recent_leaf(map, number) ?: word_map_find_leaf(map, number);
    if (!leaf)
        return;
    __builtin_prefetch(leaf);
    __builtin_prefetch(leaf->entries + index * map->entry_size);
    __builtin_prefetch(leaf->entries + (index + 1) * map->entry_size - 1);
}

// NULL if there is none.
static inline void *word_map_find(struct word_map *map, uint64_t address) {
    uint64_t number = address / LEAF_REACH, index = address / WORD_SIZE % LEAF_WORDS;
    struct word_leaf *leaf = word_map_recent_leaf(map, number) ?: word_map_find_leaf(map, number);
    return leaf && leaf->present >> index & 1 ? leaf->entries + index * map->entry_size : NULL;
}

// Makes the entry if need be. It stays where it is until it is removed.
static inline void *word_map_at(struct word_map *map, uint64_t address) {
    uint64_t number = address / LEAF_REACH, index = address / WORD_SIZE % LEAF_WORDS;
    struct word_leaf *leaf = word_map_recent_leaf(map, number) ?: word_map_leaf(map, number);
    leaf->present |= UINT64_C(1) << index;
    return leaf->entries + index * map->entry_size;
}

typedef void word_visitor(void *state, void *entry);

// Visits the entries that exist in a range, however large, and with `remove` drops them. The
// visitor may be NULL.
void word_map_visit(struct word_map *map, uint64_t address, uint64_t size, bool remove,
                    word_visitor *visit, void *state);

#endif
