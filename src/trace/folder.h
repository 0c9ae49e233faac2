// Chooses, locks and empties trace folders. A lock lasts until ufo exits.
#ifndef UFO_TRACE_FOLDER_H
#define UFO_TRACE_FOLDER_H

#include <glib.h>
#include <stdbool.h>

#define DEFAULT_TRACE "ufo.trace"

// Makes an empty private folder, at `requested` or, if that is NULL, at the first default name that
// nobody is using. Replaces only a trace. Returns the path as a new string.
char *folder_claim(const char *requested, GError **error);

// Keeps other ufos from replacing a trace while this one reads it.
void folder_share(const char *path);

// Makes an empty `runs/N` in a trace, for a re-run. Returns the path as a new string.
char *folder_for_run(const char *trace_path, unsigned number, GError **error);

// Deletes a folder and all in it, following no link.
bool folder_remove(const char *path);

// The bytes in all files under a path.
guint64 folder_size(const char *path);

#endif
