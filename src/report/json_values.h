// Small helpers over Jansson, for the formats that are JSON.
#ifndef UFO_REPORT_JSON_VALUES_H
#define UFO_REPORT_JSON_VALUES_H

#include <glib.h>
#include <jansson.h>

enum { REPORT_VERSION = 1 };

// A string with its invalid bytes replaced. NULL for NULL, which json_pack's "o*" leaves out.
static inline json_t *text_value(const char *bytes) {
    g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    return json_string(valid);
}

// The same, for a new string, which it frees.
static inline json_t *taken_value(char *bytes) {
    g_autofree char *owned = bytes;
    return text_value(owned);
}

// Frees the value, and returns its text as a new string.
static inline char *document_text(json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_INDENT(2));
    json_decref(value);
    return g_strconcat(text, "\n", NULL);
}

#endif
