// Finds the functions and source lines of a trace's frames in the program's own files. Reads local
// files only, and only those whose build id is the recorded one.
#ifndef UFO_SYMBOLS_SYMBOLS_H
#define UFO_SYMBOLS_SYMBOLS_H

#include "trace/trace.h"

// Opens a trace, and symbolises it if that has not been done. With `save` the result is stored in
// it, so that later readers need none of the program's files; a failure to store is only a warning.
// Changes the environment while it works, so no other thread may be running.
struct trace *symbols_open_trace(const char *path, bool save, GError **error);

// The build id that a file has now, as a new string in the form of struct module's. NULL if it is
// not a readable ELF file.
char *symbols_build_id(const char *path);

#endif
