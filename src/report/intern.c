#include "report/intern.h"

#include <glib.h>

enum { CHUNK_SIZE = 1 << 16 };

// g_intern_string() leaks its table whenever that grows, which a leak checker would report.
const char *intern(const char *text) {
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(CHUNK_SIZE);
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

const char *intern_taken(char *text) {
    const char *kept = intern(text);
    g_free(text);
    return kept;
}
