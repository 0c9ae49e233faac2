// Errors for the user. Each has a cause and a remedy, and travels up to main as a GError.
#ifndef UFO_BASE_ERROR_H
#define UFO_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

enum { EXIT_FINDING = 66, EXIT_TROUBLE = 125 };

// Sets *error to the formatted cause. Returns false, so that a caller can `return fail(...)`.
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Adds what the user should do to an error that is set, by fail() or by GLib. Returns false.
bool remedy(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Writes "PROGRAM: message" and a newline to stderr, with control characters made visible.
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
