#include "predict/containers/containers.h"

static int compare_fields(const void *a, const void *b, void *data) {
    const size_t *field = data; // its offset and size
    const void *x = (const char *)a + field[0], *y = (const char *)b + field[0];
    uint64_t left = field[1] == sizeof left ? *(const uint64_t *)x : *(const uint32_t *)x;
    uint64_t right = field[1] == sizeof right ? *(const uint64_t *)y : *(const uint32_t *)y;
    return (left > right) - (left < right);
}

void sort_by(GArray *array, size_t offset, size_t size) {
    assert(size == sizeof(uint32_t) || size == sizeof(uint64_t));
    g_array_sort_with_data(array, compare_fields, (size_t[]){offset, size});
}

static guint pair_hash(const void *key) {
    const struct key_pair *pair = key;
    return (guint)((pair->first ^ pair->second * 0x10001) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean pair_equal(const void *a, const void *b) {
    return !memcmp(a, b, sizeof(struct key_pair));
}

GHashTable *pair_table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(pair_hash, pair_equal, free_value, NULL);
}

void *pair_table_at(GHashTable *table, struct key_pair key, size_t size) {
    void *value = g_hash_table_lookup(table, &key);
    if (!value)
        g_hash_table_add(table, value = memcpy(g_malloc0(size), &key, sizeof key));
    return value;
}

void *pair_table_within(GHashTable *table, struct key_pair key, size_t size, unsigned most) {
    return g_hash_table_size(table) < most ? pair_table_at(table, key, size)
                                           : g_hash_table_lookup(table, &key);
}
