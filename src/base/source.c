#include "base/source.h"

#include "base/text.h"

#include <stdbool.h>
#include <sys/stat.h>

enum { MAX_SOURCE_SIZE = 64 << 20, MAX_EXCERPT_CHARACTERS = 160 };

// The lines all lie in one text, which starts with the first.
static void free_lines(void *data) {
    GPtrArray *lines = data;
    if (lines->len)
        g_free(lines->pdata[0]);
    g_ptr_array_unref(lines);
}

GHashTable *sources_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_lines);
}

static GPtrArray *read_lines(const char *file) {
    GPtrArray *lines = g_ptr_array_new();
    struct stat status;
    char *text = NULL;
    // A pipe or a device could block for ever. Files under /proc are regular, but have no size.
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE || !g_file_get_contents(file, &text, NULL, NULL))
        return lines;
    do
        g_ptr_array_add(lines, g_strchomp(strsep(&text, "\n")));
    while (text && *text);
    return lines;
}

const char *source_line(GHashTable *sources, const char *file, unsigned line) {
    if (!file || !line)
        return NULL;
    GPtrArray *lines = g_hash_table_lookup(sources, file);
    if (!lines) {
        lines = read_lines(file);
        g_hash_table_insert(sources, g_strdup(file), lines);
    }
    return line <= lines->len ? lines->pdata[line - 1] : NULL;
}

char *source_excerpt(GHashTable *sources, const char *file, unsigned line) {
    const char *text = source_line(sources, file, line);
    if (!text)
        return NULL;
    g_autoptr(GString) expanded = g_string_new(text);
    g_string_replace(expanded, "\t", "    ", 0);
    g_autofree char *shown = text_printable(expanded->str);
    if (g_utf8_strlen(shown, -1) <= MAX_EXCERPT_CHARACTERS)
        return g_steal_pointer(&shown);
    *g_utf8_offset_to_pointer(shown, MAX_EXCERPT_CHARACTERS) = '\0';
    return g_strconcat(shown, "...", NULL);
}

static char *without_spaces(const char *text) {
    GString *kept = g_string_new(NULL);
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(kept, *text);
    return g_string_free(kept, FALSE);
}

static bool reads_as(const char *text, const char *spaceless) {
    for (; *text; text++)
        if (!g_ascii_isspace(*text) && *text != *spaceless++)
            return false;
    return !*spaceless;
}

guint32 source_anchor(GHashTable *sources, const char *file, unsigned line) {
    const char *text = source_line(sources, file, line);
    if (!text)
        return 0;
    g_autofree char *wanted = without_spaces(text);
    char **lines = (char **)((GPtrArray *)g_hash_table_lookup(sources, file))->pdata;
    unsigned twins = 0;
    // A brace in the first column ends the function before this one.
    while (--line && *lines[line - 1] != '}')
        twins += reads_as(lines[line - 1], wanted);
    g_autofree char *spelling = g_strdup_printf("%u %s", twins, wanted);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, spelling, -1);
    hash[2 * sizeof(guint32)] = '\0';
    return g_ascii_strtoull(hash, NULL, 16);
}
