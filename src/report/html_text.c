#include "report/html_text.h"

#include "base/text.h"

void html_put(GString *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_printable(markup);
    g_string_append(page, shown);
}
