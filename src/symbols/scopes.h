// Finds the function, and the inlined calls, around each of many addresses. It walks each
// compilation unit that holds one just once: dwarf_getscopes would walk it for every address.
#ifndef UFO_SYMBOLS_SCOPES_H
#define UFO_SYMBOLS_SCOPES_H

#include <elfutils/libdw.h>
#include <glib.h>

struct scope {
    Dwarf_Die entry;
    const struct scope *caller; // what it is inlined into, or NULL
};

struct place {
    Dwarf_Die unit;            // has no `addr` if no unit holds the address
    const struct scope *scope; // the innermost, or NULL
};

struct scopes {
    const GArray *addresses;
    struct place *places; // one for each address
    GPtrArray *all;       // owns the scopes
    const void *unit;     // the `addr` of the one being walked
};

// `addresses` is a sorted array of uint64_t. `dwarf` may be NULL.
struct scopes scopes_find(Dwarf *dwarf, const GArray *addresses);
void scopes_clear(struct scopes *scopes);

#endif
