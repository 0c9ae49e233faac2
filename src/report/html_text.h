// Builds HTML in which users' text stays text.
#ifndef UFO_REPORT_HTML_TEXT_H
#define UFO_REPORT_HTML_TEXT_H

#include <glib.h>

// Appends markup. Every argument is escaped, and its control characters are made visible.
void html_put(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
