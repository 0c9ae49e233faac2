#include "symbols/scopes.h"

#include <dwarf.h>
#include <stdbool.h>

enum { MAX_NESTING = 1024 };

static unsigned first_from(const GArray *addresses, uint64_t start) {
    unsigned low = 0;
    for (unsigned high = addresses->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (g_array_index(addresses, uint64_t, middle) < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Gives the addresses within an entry to `scope`, or if that is NULL to the entry as their unit.
// Returns whether there were any.
static bool claim(struct scopes *scopes, Dwarf_Die *entry, const struct scope *scope) {
    const GArray *addresses = scopes->addresses;
    bool any = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (!start) // code that the linker discarded
            continue;
        for (unsigned i = first_from(addresses, start);
             i < addresses->len && g_array_index(addresses, uint64_t, i) < end; i++) {
            struct place *place = &scopes->places[i];
            // Every unit that uses an inline function claims the one copy. The first keeps it.
            if (scope ? place->unit.addr != scopes->unit : place->unit.addr != NULL)
                continue;
            if (scope)
                place->scope = scope;
            else
                place->unit = *entry;
            any = true;
        }
    }
    return any;
}

static const struct scope *enter(struct scopes *scopes, Dwarf_Die *entry,
                                 const struct scope *caller) {
    g_autofree struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){*entry, caller};
    if (!claim(scopes, entry, scope))
        return NULL;
    g_ptr_array_add(scopes->all, scope);
    return g_steal_pointer(&scope);
}

static void walk(struct scopes *scopes, Dwarf_Die *parent, const struct scope *around, int depth) {
    Dwarf_Die entry;
    if (depth > MAX_NESTING || dwarf_child(parent, &entry) != 0)
        return;
    do {
        const struct scope *inlined;
        switch (dwarf_tag(&entry)) {
        case DW_TAG_subprogram: // even one with no wanted address may hold a lambda that has some
            walk(scopes, &entry, enter(scopes, &entry, NULL), depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            if (around && (inlined = enter(scopes, &entry, around)))
                walk(scopes, &entry, inlined, depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            walk(scopes, &entry, around, depth + 1);
            break;
        default:
            break;
        }
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

struct scopes scopes_find(Dwarf *dwarf, const GArray *addresses) {
    struct scopes scopes = {.addresses = addresses,
                            .places = g_new0(struct place, addresses->len),
                            .all = g_ptr_array_new_with_free_func(g_free)};
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        scopes.unit = unit.addr;
        if (unit.addr && claim(&scopes, &unit, NULL))
            walk(&scopes, type == DW_UT_skeleton && split.addr ? &split : &unit, NULL, 0);
    }
    return scopes;
}

void scopes_clear(struct scopes *scopes) {
    g_free(scopes->places);
    g_ptr_array_unref(scopes->all);
}
