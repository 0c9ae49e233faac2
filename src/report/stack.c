#include "report/stack.h"

#include "report/coroutines.h"
#include "report/model.h"
#include "report/wrappers.h"

#include <inttypes.h>

GArray *stack_new(void) {
    return g_array_new(FALSE, TRUE, sizeof(struct report_place));
}

static bool is_system_header(const char *file) {
    if (!file)
        return false;
    // Clang names libstdc++'s headers through /usr/bin/../lib.
    g_autofree char *path = g_canonicalize_filename(file, "/");
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/") ||
           strstr(path, "/include/c++/");
}

GArray *stack_at(const struct process *process, site_id site) {
    g_autoptr(GArray) frames = process_stack(process, site);
    GArray *stack = stack_new();
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        g_autofree char *coroutine = coroutine_name(frame->function);
        struct report_place place = {
            .function = intern(coroutine ?: frame->function),
            .symbol = intern(frame->function),
            .file = intern(frame->file),
            .module = intern(frame->module),
            .line = frame->line,
            .anchor = frame->anchor,
            .address = frame->line ? 0 : frame->address,
            .library = (frame->module_flags & (MODULE_RUNTIME | MODULE_SYSTEM)) ||
                       is_system_header(frame->file),
        };
        g_array_append_val(stack, place);
    }
    return stack;
}

const struct report_place *stack_top(const GArray *stack) {
    static const struct report_place unknown;
    const struct report_place *frames = (const struct report_place *)stack->data;
    const struct report_place *own = NULL;     // the innermost frame of the user's
    const struct report_place *cleanup = NULL; // it stands, unless a smart pointer called it
    for (unsigned i = 0; i < stack->len; i++) {
        const struct report_place *place = &frames[i];
        enum wrapper kind = wrapper_kind(place->function);
        own = own ?: (place->library ? NULL : place);
        if (kind == WRAPPER_SMART_POINTER)
            cleanup = NULL;
        if (place->library || kind == WRAPPER_SMART_POINTER)
            continue;
        // A function that touches the block itself is no wrapper, whatever its name.
        if (kind == WRAPPER_NONE || place == frames)
            return cleanup ?: place;
        if (kind == WRAPPER_DESTRUCTOR && cleanup)
            return cleanup;
        if (kind != WRAPPER_ALLOCATOR)
            cleanup = cleanup ?: place;
    }
    return cleanup ?: own ?: (stack->len ? frames : &unknown);
}

// Writes a stack as text, to be compared or hashed. Library frames vary with the compiler and the
// system, so they are left out unless there are no others. With `anchored`, a line is named by the
// hash of its text and not its number, so that edits elsewhere in the file change nothing.
static char *spell(const GArray *stack, bool anchored) {
    g_autoptr(GString) key = g_string_new(NULL);
    bool all_library = stack_top(stack)->library;
    for (guint i = 0; i < stack->len; i++) {
        const struct report_place *place = &g_array_index(stack, struct report_place, i);
        if (place->library && !all_library)
            continue;
        g_autofree char *name = g_path_get_basename(place->file ?: place->module ?: "");
        g_autofree char *anchor =
            anchored && place->anchor
                ? g_strdup_printf("#%x", place->anchor)
                : g_strdup_printf("%010u+%" PRIx64, place->line, place->address);
        const char *function = anchored && place->symbol ? place->symbol : place->function;
        g_string_append_printf(key, "%s\t%s\t%s\n", name, anchor, function ?: "");
    }
    return g_utf8_make_valid(key->str, -1); // as it would come back from JSON
}

char *stack_key(const GArray *stack) {
    return spell(stack, false);
}

void stack_hash(const GArray *stack, GChecksum *hash) {
    g_autofree char *spelling = spell(stack, true);
    g_checksum_update(hash, (const guchar *)spelling, -1);
}
