#include "predict/word_map.h"

#include <string.h>

struct word_map *word_map_new(size_t entry_size) {
    struct word_map *map = g_new0(struct word_map, 1);
    map->entry_size = entry_size;
    map->leaves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return map;
}

void word_map_free(struct word_map *map) {
    g_hash_table_unref(map->leaves);
    g_free(map);
}

static struct word_leaf *find(struct word_map *map, uint64_t number) {
    struct word_leaf *leaf = map->recent[number % RECENT_LEAVES];
    return leaf && leaf->number == number ? leaf : g_hash_table_lookup(map->leaves, (void *)number);
}

struct word_leaf *word_map_leaf(struct word_map *map, uint64_t number) {
    struct word_leaf *leaf = find(map, number);
    if (!leaf) {
        leaf = g_malloc0(sizeof *leaf + LEAF_WORDS * map->entry_size);
        leaf->number = number;
        g_hash_table_insert(map->leaves, (void *)number, leaf);
    }
    return map->recent[number % RECENT_LEAVES] = leaf;
}

struct sweep {
    uint64_t first, last; // word numbers
    bool remove;
    word_visitor *visit;
    void *state;
};

static void sweep_leaf(struct word_map *map, struct word_leaf *leaf, const struct sweep *sweep) {
    uint64_t base = leaf->number * LEAF_WORDS;
    if (base > sweep->last || base + LEAF_WORDS <= sweep->first)
        return;
    uint64_t low = MAX(sweep->first, base) - base, high = MIN(sweep->last - base, LEAF_WORDS - 1);
    uint64_t wanted = (UINT64_MAX << low) & (UINT64_MAX >> (LEAF_WORDS - 1 - high));
    for (uint64_t left = leaf->present & wanted; left; left &= left - 1)
        sweep->visit(sweep->state, leaf->entries + __builtin_ctzll(left) * map->entry_size);
    if (!sweep->remove)
        return;
    if ((leaf->present &= ~wanted)) {
        memset(leaf->entries + low * map->entry_size, 0, (high - low + 1) * map->entry_size);
        return;
    }
    if (map->recent[leaf->number % RECENT_LEAVES] == leaf)
        map->recent[leaf->number % RECENT_LEAVES] = NULL;
    g_hash_table_remove(map->leaves, (void *)leaf->number);
}

void word_map_visit(struct word_map *map, uint64_t address, uint64_t size, bool remove,
                    word_visitor *visit, void *state) {
    struct sweep sweep = {address / WORD_SIZE, (address + MAX(size, 1) - 1) / WORD_SIZE, remove,
                          visit, state};
    if (size / LEAF_REACH > g_hash_table_size(map->leaves)) {
        g_autoptr(GList) leaves = g_hash_table_get_values(map->leaves);
        for (GList *at = leaves; at; at = at->next)
            sweep_leaf(map, at->data, &sweep);
        return;
    }
    for (uint64_t number = sweep.first / LEAF_WORDS; number <= sweep.last / LEAF_WORDS; number++) {
        struct word_leaf *leaf = find(map, number);
        if (leaf)
            sweep_leaf(map, leaf, &sweep);
    }
}
