#include "symbols/symbols.h"

#include "base/error.h"
#include "symbols/names.h"
#include "symbols/scopes.h"
#include "trace/symbol_table.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

// libdw asks these servers for what it cannot find on the machine.
#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

struct describer {
    struct symbol_table *table;
    GArray *functions; // from names_index()
    GHashTable *names; // a symbol or a file name, by its address -> the form shown
};

char *symbols_build_id(const char *path) {
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const void *bytes = NULL;
    ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : -1;
    char *text = size < 0 ? NULL : build_id_text(bytes, size);
    elf_end(elf);
    close(file);
    return text;
}

static const char *readable(struct describer *describer, const char *symbol) {
    if (symbol && !g_hash_table_contains(describer->names, symbol))
        g_hash_table_insert(describer->names, (char *)symbol, names_readable(symbol));
    return g_hash_table_lookup(describer->names, symbol);
}

static const char *text_of(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? number : 0;
}

static const char *whole_path(struct describer *describer, Dwarf_Die unit, const char *file) {
    if (file && !g_hash_table_contains(describer->names, file)) {
        const char *folder = text_of(unit, DW_AT_comp_dir);
        bool anchored = g_path_is_absolute(file) || (folder && g_path_is_absolute(folder));
        g_hash_table_insert(describer->names, (char *)file,
                            anchored ? g_canonicalize_filename(file, *file == '/' ? "/" : folder)
                                     : g_strdup(file));
    }
    return g_hash_table_lookup(describer->names, file);
}

static const char *function_name(struct describer *describer, const struct scope *scope,
                                 uint64_t address) {
    const char *linkage = scope ? text_of(scope->entry, DW_AT_linkage_name) : NULL;
    if (linkage)
        return readable(describer, linkage);
    // gcc gives no linkage name to a C++ function that is local to its file, but its symbol has it.
    const char *plain = scope ? text_of(scope->entry, DW_AT_name) : NULL;
    const char *symbol = scope && scope->caller ? NULL : names_find(describer->functions, address);
    return symbol && (!plain || g_str_has_prefix(symbol, "_Z")) ? readable(describer, symbol)
                                                                : plain;
}

static const char *call_file(Dwarf_Die entry) {
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!dwarf_hasattr(&entry, DW_AT_call_file) || !dwarf_diecu(&entry, &unit, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number_of(entry, DW_AT_call_file), NULL, NULL);
}

static void describe(struct describer *describer, uint64_t address, struct place place) {
    Dwarf_Line *row = place.unit.addr ? dwarf_getsrc_die(&place.unit, address) : NULL;
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    dwarf_lineno(row, &line);
    for (const struct scope *scope = place.scope;; scope = scope->caller) {
        symbol_table_add(describer->table, address, function_name(describer, scope, address),
                         whole_path(describer, place.unit, file), line);
        if (!scope || !scope->caller)
            return;
        file = call_file(scope->entry);
        line = (int)number_of(scope->entry, DW_AT_call_line);
    }
}

static void describe_interceptor(struct describer *describer, uint64_t address) {
    const char *name = readable(describer, names_find(describer->functions, address));
    g_autofree char *bare = name ? g_strndup(name, strcspn(name, "(")) : NULL;
    symbol_table_add(describer->table, address, bare, NULL, 0);
}

static int no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                         const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                         const char *path G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                         GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED) {
    return -1;
}

static void describe_all(Dwfl_Module *file, const struct module *module, const GArray *addresses,
                         struct symbol_table *table) {
    Dwarf_Addr bias;
    bool names_only = module->flags & (MODULE_RUNTIME | MODULE_SYSTEM);
    struct scopes scopes =
        scopes_find(names_only ? NULL : dwfl_module_getdwarf(file, &bias), addresses);
    g_autoptr(GArray) functions = names_index(file);
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct describer describer = {table, functions, names};
    for (unsigned i = 0; i < addresses->len; i++) {
        if (module->flags & MODULE_RUNTIME)
            describe_interceptor(&describer, g_array_index(addresses, uint64_t, i));
        else
            describe(&describer, g_array_index(addresses, uint64_t, i), scopes.places[i]);
    }
    scopes_clear(&scopes);
}

// Unpacking libc's debug file would cost more than all the rest, for frames that few read.
static void resolve(const struct module *module, const GArray *addresses,
                    struct symbol_table *table) {
    g_autofree char *build_id = symbols_build_id(module->path);
    if (g_strcmp0(build_id, module->build_id) != 0)
        return;
    Dwfl_Callbacks callbacks = {.find_debuginfo = module->flags & (MODULE_RUNTIME | MODULE_SYSTEM)
                                                      ? no_debug_file
                                                      : dwfl_standard_find_debuginfo,
                                .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *file = session ? dwfl_report_elf(session, "", module->path, -1, 0, true) : NULL;
    if (file && dwfl_report_end(session, NULL, NULL) == 0)
        describe_all(file, module, addresses, table);
    dwfl_end(session);
}

struct trace *symbols_open_trace(const char *path, bool save, GError **error) {
    struct trace *trace = trace_open(path, error);
    if (!trace || trace->symbolised)
        return trace;
    g_autofree char *servers = g_strdup(g_getenv(SERVERS_VARIABLE));
    g_unsetenv(SERVERS_VARIABLE);
    trace_resolve(trace, resolve);
    if (servers)
        g_setenv(SERVERS_VARIABLE, servers, TRUE);
    g_autoptr(GError) unsaved = NULL;
    if (save && !trace_save_symbols(trace, &unsaved))
        say("the trace will need the program's files for its source lines: %s", unsaved->message);
    return trace;
}
