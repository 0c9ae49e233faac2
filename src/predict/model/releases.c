#include "predict/model/releases.h"

GHashTable *releases_new(void) {
    return g_hash_table_new_full(hand_over_key_hash, hand_over_key_equal, g_free,
                                 (GDestroyNotify)g_array_unref);
}

void releases_add(GHashTable *releases, struct word_map *keys, const struct event *event,
                  uint32_t mark) {
    struct hand_over_key key = hand_over_key_of(keys, event);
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
    struct hand_over_key key = hand_over_key_of(keys, acquire);
    return g_hash_table_lookup(releases, &key);
}
