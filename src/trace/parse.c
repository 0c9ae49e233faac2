// Reads the text form: the lines that describe processes, modules and stacks.
#include "base/error.h"
#include "trace/parser.h"
#include "trace/words.h"

static void start_process(struct parser *parser, bool declared) {
    parser->process = trace_add_process(parser->trace);
    parser->process->store->events = g_array_new(FALSE, FALSE, sizeof(struct event));
    parser->process->exact = !declared;
    parser->declared = declared;
    parser->contexts = 0;
    parser->time = 0;
    g_hash_table_remove_all(parser->names);
    g_hash_table_remove_all(parser->labels);
    g_hash_table_remove_all(parser->latest);
}

static bool parse_string(struct parser *parser, char **string) {
    const char *text;
    if (!parser_text(parser, &text))
        return false;
    g_free(*string);
    *string = g_strdup(text);
    return true;
}

static bool parse_command(struct parser *parser) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const char *word;
    while (parser_more(parser) && parser_text(parser, &word))
        g_strv_builder_add(command, word);
    g_strfreev(parser->process->command);
    parser->process->command = g_strv_builder_end(command);
    return true;
}

static bool parse_process_detail(struct parser *parser) {
    struct process *process = parser->process;
    int index;
    if (parser_accept(parser, "pid"))
        return parser_number32(parser, UINT32_MAX, &process->pid);
    if (parser_accept(parser, "parent"))
        return parser_number32(parser, UINT32_MAX, &process->parent_pid);
    if (parser_accept(parser, "key"))
        return parser_number(parser, UINT64_MAX, &process->key);
    if (parser_accept(parser, "program"))
        return parse_string(parser, &process->program);
    if (parser_accept(parser, "folder"))
        return parse_string(parser, &process->folder);
    if (parser_accept(parser, "command"))
        return parse_command(parser);
    if ((index = parser_accept_any(parser, counter_words)) >= 0)
        return parser_number(parser, UINT64_MAX, &process->counters[index]);
    if ((index = parser_accept_any(parser, process_flag_words)) >= 0)
        process->flags |= 1U << index;
    else if (parser_accept(parser, "exact"))
        process->exact = true;
    else
        return parser_expected(parser, "a detail of the process, such as pid or exact");
    return true;
}

static bool parse_process(struct parser *parser) {
    start_process(parser, true);
    while (parser_more(parser))
        if (!parse_process_detail(parser))
            return false;
    return true;
}

static bool parse_trace(struct parser *parser) {
    while (parser_more(parser)) {
        if (parser_accept(parser, "reuse-heap"))
            parser->trace->reuse_heap = true;
        else if (parser_accept(parser, "unfinished"))
            parser->trace->finished = false;
        else
            return parser_expected(parser, "reuse-heap or unfinished");
    }
    return true;
}

static bool parse_module(struct parser *parser) {
    const char *path, *build_id = "";
    unsigned flags = 0;
    if (!parser_text(parser, &path))
        return false;
    while (parser_more(parser)) {
        int flag = parser_accept_any(parser, module_flag_words);
        if (flag >= 0)
            flags |= 1U << flag;
        else if (!parser_accept(parser, "build-id"))
            return parser_expected(parser, "build-id, instrumented, runtime or system");
        else if (!parser_text(parser, &build_id))
            return false;
    }
    struct module module = {g_strdup(path), g_strdup(build_id), flags};
    g_array_append_val(parser->process->modules, module);
    return true;
}

static bool parse_kept_text(struct parser *parser, const char **text) {
    if (!parser_text(parser, text))
        return false;
    *text = g_string_chunk_insert_const(parser->process->store->strings, *text);
    return true;
}

static bool parse_frame_detail(struct parser *parser, struct frame *frame) {
    GArray *modules = parser->process->modules;
    uint32_t index;
    if (parser_accept(parser, "function"))
        return parse_kept_text(parser, &frame->function);
    if (parser_accept(parser, "file"))
        return parse_kept_text(parser, &frame->file);
    if (parser_accept(parser, "line"))
        return parser_number32(parser, UINT32_MAX, &frame->line);
    if (parser_accept(parser, "anchor"))
        return parser_number32(parser, UINT32_MAX, &frame->anchor);
    if (parser_accept(parser, "address"))
        return parser_number(parser, UINT64_MAX, &frame->address);
    if (!parser_accept(parser, "module"))
        return parser_expected(parser, "function, file, line, anchor, module or address");
    if (!parser_number32(parser, modules->len, &index))
        return false;
    const struct module *module = index ? &g_array_index(modules, struct module, index - 1) : NULL;
    frame->module = module ? module->path : NULL;
    frame->module_flags = module ? module->flags : 0;
    return true;
}

static bool parse_frame(struct parser *parser) {
    struct frame frame = {.module_flags = MODULE_INSTRUMENTED};
    site_id site = 0;
    if (!parse_site(parser, true, &site))
        return false;
    while (parser_more(parser))
        if (!parse_frame_detail(parser, &frame))
            return false;
    GArray *stack = parser_stack(parser, site);
    if (stack->len == MAX_STACK_DEPTH)
        return parser_fail(parser, "a stack has at most %d frames", MAX_STACK_DEPTH);
    g_array_append_val(stack, frame);
    return true;
}

static bool parse_line(struct parser *parser) {
    if (!parser_more(parser))
        return true;
    if (parser_accept(parser, "trace"))
        return parse_trace(parser);
    if (parser_accept(parser, "process"))
        return parse_process(parser);
    if (!parser->process)
        start_process(parser, false);
    if (parser_accept(parser, "module"))
        return parse_module(parser);
    return parser_accept(parser, "frame") ? parse_frame(parser) : parse_event(parser);
}

static bool parse_lines(struct parser *parser, const char *text, size_t size) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t at = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    while (at < size) {
        size_t length = 0;
        while (at + length < size && length <= MAX_LINE_SIZE && text[at + length] != '\n' &&
               text[at + length] != '\r')
            length++;
        parser->line++;
        if (!parser_split(parser, text + at, length) || !parse_line(parser))
            return false;
        at += length;
        at += at + 1 < size && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
    }
    if (parser->process)
        return true;
    fail(parser->error, "'%s' holds no events", parser->trace->path);
    return remedy(parser->error, "Record a trace with: ufo record -- PROGRAM");
}

struct trace *trace_parse(const char *name, const char *text, size_t size, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    struct trace *trace = trace_new(name);
    struct parser parser = {.trace = trace,
                            .error = error,
                            .words = words,
                            .names = names,
                            .labels = labels,
                            .latest = latest};
    trace->finished = trace->symbolised = true;
    if (!parse_lines(&parser, text, size)) {
        trace_close(trace);
        return NULL;
    }
    trace->exact = true;
    for (unsigned i = 0; i < trace->processes->len; i++)
        trace->exact &= ((struct process *)trace->processes->pdata[i])->exact;
    return trace;
}
