// Shorthands for GLib's containers. Those for GArray take NULL for an empty array, so that state
// which most threads or objects never need costs them only a pointer.
#ifndef UFO_PREDICT_CONTAINERS_H
#define UFO_PREDICT_CONTAINERS_H

#include <assert.h>
#include <glib.h>
#include <stdint.h>

// Allocates a value that the remaining arguments initialise.
#define NEW(type, ...) ((type *)g_memdup2(&(type){__VA_ARGS__}, sizeof(type)))

#define ARRAY_OF(type) g_array_new(FALSE, FALSE, sizeof(type))

// Appends an element that the remaining arguments initialise. Makes the array if it is NULL.
#define APPEND(array, type, ...)                                                                   \
    g_array_append_vals((array) = (array) ?: ARRAY_OF(type), &(type){__VA_ARGS__}, 1)

static inline unsigned length_of(const GArray *array) {
    return array ? array->len : 0;
}

// `each` points to each element in turn. The array must not change its length meanwhile.
#define FOR_EACH_IN(type, each, array)                                                             \
    for (type *each = length_of(array) ? (type *)(array)->data : NULL;                             \
         length_of(array) && each < (type *)(array)->data + (array)->len; each++)

// The same for a GPtrArray, which holds no NULL and may not be NULL. `each` is the element itself.
#define FOR_EACH_POINTER(type, each, array)                                                        \
    for (type * each, **each##_at = (type **)(array)->pdata;                                       \
         each##_at - (type **)(array)->pdata < (array)->len && (each = *each##_at); each##_at++)

// A stable sort by an unsigned field of 4 or 8 bytes.
#define SORT_BY(array, type, field) sort_by(array, offsetof(type, field), sizeof((type *)0)->field)
void sort_by(GArray *array, size_t offset, size_t size);

// Binary search. Raises the variable `low` to the first index below `high` at which `is_before` is
// false, or else to `high`. The condition names the index to test `middle`.
#define SKIP_WHILE(low, high, is_before)                                                           \
    for (size_t end = (high), middle; middle = ((low) + end) / 2, (low) < end;)                    \
        if (is_before)                                                                             \
            (low) = middle + 1;                                                                    \
        else                                                                                       \
            end = middle

struct key_pair {
    uint64_t first, second;
};

// A hash table whose values are their own keys: each starts with a struct key_pair.
GHashTable *pair_table_new(GDestroyNotify free_value);
// Finds a value, or adds one that is all zeros after its key.
void *pair_table_at(GHashTable *table, struct key_pair key, size_t size);
// The same, but NULL if the value is new and the table has `most` already.
void *pair_table_within(GHashTable *table, struct key_pair key, size_t size, unsigned most);

#endif
