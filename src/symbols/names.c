#include "symbols/names.h"

#include <stdlib.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

struct function {
    uint64_t start, end;
    const char *name;
};

// Of the aliases of one function the plainest comes last: "free" after "cfree" and "__libc_free".
static int function_compare(const void *left, const void *right) {
    const struct function *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    int longer = (int)strlen(b->name) - (int)strlen(a->name);
    return longer ? longer : strcmp(b->name, a->name);
}

GArray *names_index(Dwfl_Module *module) {
    GArray *index = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        Dwarf_Addr bias = 0;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, &bias);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
            continue;
        struct function function = {address - bias, address - bias + symbol.st_size, name};
        g_array_append_val(index, function);
    }
    g_array_sort(index, function_compare);
    return index;
}

const char *names_find(const GArray *index, uint64_t address) {
    const struct function *functions = (const struct function *)index->data;
    unsigned low = 0;
    for (unsigned high = index->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < functions[low - 1].end ? functions[low - 1].name : NULL;
}

char *names_readable(const char *symbol) {
    g_autofree char *bare = g_strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *demangled = g_str_has_prefix(bare, "_Z") ? __cxa_demangle(bare, NULL, NULL, NULL) : NULL;
    return demangled ? demangled : g_steal_pointer(&bare);
}
