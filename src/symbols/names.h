// Function names from ELF symbol tables.
#ifndef UFO_SYMBOLS_NAMES_H
#define UFO_SYMBOLS_NAMES_H

#include <elfutils/libdwfl.h>
#include <glib.h>

// A new array of the module's functions, for names_find().
GArray *names_index(Dwfl_Module *module);
// The symbol of the function that holds an address of the ELF file, or NULL.
const char *names_find(const GArray *index, uint64_t address);

// A new string: demangled, and without a version or a compiler's suffix such as ".cold".
char *names_readable(const char *symbol);

#endif
