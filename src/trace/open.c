#include "trace/store.h"

struct trace *trace_open(const char *path, GError **error) {
    g_autofree char *text = NULL;
    size_t size;
    return g_file_get_contents(path, &text, &size, error) ? trace_parse(path, text, size, error)
                                                          : NULL;
}
