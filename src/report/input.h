// Reads the text files that users hand to this layer.
#ifndef UFO_REPORT_INPUT_H
#define UFO_REPORT_INPUT_H

#include <glib.h>

// The file's text as a new string, without a byte-order mark. `what` names the file in messages.
char *input_read(const char *path, const char *what, size_t max_size, GError **error);

#endif
