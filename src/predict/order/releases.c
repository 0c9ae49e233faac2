#include "predict/order/releases.h"

struct key {
    uint64_t address, generation;
};

static guint key_hash(const void *data) {
    const struct key *key = data;
    return (guint)((key->address ^ key->generation * 0x10001) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean key_equal(const void *a, const void *b) {
    const struct key *left = a, *right = b;
    return left->address == right->address && left->generation == right->generation;
}

GHashTable *releases_new(void) {
    return g_hash_table_new_full(key_hash, key_equal, g_free, (GDestroyNotify)g_array_unref);
}

void releases_add(GHashTable *releases, struct word_map *keys, const struct event *event,
                  uint32_t mark) {
    struct key key = {sync_key(keys, event->address), event->value};
    GArray *list = g_hash_table_lookup(releases, &key);
    if (!list) {
        list = g_array_new(FALSE, FALSE, sizeof(struct release));
        g_hash_table_insert(releases, g_memdup2(&key, sizeof key), list);
    }
    unsigned at = list->len;
    while (at && g_array_index(list, struct release, at - 1).thread != event->thread)
        at--;
    if (at)
        g_array_index(list, struct release, at - 1).mark = mark;
    else
        g_array_append_val(list, ((struct release){event->thread, mark}));
}

const GArray *releases_before(GHashTable *releases, struct word_map *keys,
                              const struct event *acquire) {
    return g_hash_table_lookup(releases,
                               &(struct key){sync_key(keys, acquire->address), acquire->value});
}
