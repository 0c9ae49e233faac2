// Reads one event of the text form, and fills in what the line leaves out.
#include "trace/parser.h"
#include "trace/words.h"

#define NAME_BASE (UINT64_C(1) << 40)
#define NAME_SPACING (UINT64_C(1) << 24)

enum { DEFAULT_BLOCK_SIZE = 64, THREAD_NAME_SIZE = 16 };

static bool is_thread(const char *word) {
    return g_ascii_toupper(word[0]) == 'T' && g_ascii_isdigit(word[1]);
}

static bool parse_thread(struct parser *parser, uint64_t *thread) {
    const char *word = parser_peek(parser);
    if (!is_thread(word) || !text_to_number(word + 1, thread))
        return parser_expected(parser, "a thread, such as T0");
    if (*thread >= MAX_THREADS)
        return parser_fail(parser, "a process may have at most %d threads", MAX_THREADS);
    parser->next++;
    return true;
}

static uint64_t name_address(struct parser *parser, const char *name) {
    uint64_t number = GPOINTER_TO_UINT(g_hash_table_lookup(parser->names, name));
    if (!number) {
        number = g_hash_table_size(parser->names) + 1;
        g_hash_table_insert(parser->names, g_strdup(name), GUINT_TO_POINTER(number));
    }
    return NAME_BASE + number * NAME_SPACING;
}

// NUMBER, -NUMBER, NAME or NAME+NUMBER.
static bool parse_operand(struct parser *parser, uint64_t *operand) {
    const char *word = parser_peek(parser);
    bool valid;
    *operand = 0;
    if (g_ascii_isalpha(word[0]) || word[0] == '_') {
        size_t size = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");
        g_autofree char *name = g_strndup(word, size);
        valid = !word[size] || (word[size] == '+' && text_to_number(word + size + 1, operand));
        *operand += name_address(parser, name);
    } else {
        valid = text_to_number(word + (word[0] == '-'), operand);
        *operand = word[0] == '-' ? -*operand : *operand;
    }
    if (!valid)
        return parser_expected(parser, "a number, a name or NAME+NUMBER");
    parser->next++;
    return true;
}

GArray *parser_stack(struct parser *parser, site_id site) {
    GHashTable *stacks = parser->process->store->stacks;
    GArray *stack = g_hash_table_lookup(stacks, &site);
    if (!stack) {
        stack = g_array_new(FALSE, FALSE, sizeof(struct frame));
        g_hash_table_insert(stacks, g_memdup2(&site, sizeof site), stack);
    }
    return stack;
}

static const char *keep(struct parser *parser, const char *text) {
    return g_string_chunk_insert_const(parser->process->store->strings, text);
}

static site_id new_site(struct parser *parser) {
    site_id site;
    do
        site = site_make(++parser->contexts, 0);
    while (g_hash_table_contains(parser->process->store->stacks, &site));
    return site;
}

// FUNCTION, FILE:LINE or FUNCTION:FILE:LINE.
static struct frame label_frame(struct parser *parser, const char *label) {
    struct frame frame = {.module_flags = MODULE_INSTRUMENTED};
    g_autofree char *text = g_strdup(label);
    char *colon = strrchr(text, ':');
    uint64_t line;
    if (!colon || !text_to_number(colon + 1, &line)) {
        frame.function = keep(parser, text);
        return frame;
    }
    *colon = 0;
    frame.line = (unsigned)line;
    colon = strrchr(text, ':');
    frame.file = keep(parser, colon ? colon + 1 : text);
    if (colon) {
        *colon = 0;
        frame.function = keep(parser, text);
    }
    return frame;
}

bool parse_site(struct parser *parser, bool described, site_id *site) {
    const char *word = parser_peek(parser);
    if (word[0] != '@' || !word[1])
        return parser_expected(parser, "a site, such as @worker.c:12");
    const char *label = word + 1;
    parser->next++;
    if (text_to_number(label, site))
        return *site <= site_make(UINT32_MAX, UINT16_MAX) ||
               parser_fail(parser, "a site's number has at most 48 bits");
    *site = site_make(GPOINTER_TO_UINT(g_hash_table_lookup(parser->labels, label)), 0);
    if (*site)
        return true;
    *site = new_site(parser);
    g_hash_table_insert(parser->labels, g_strdup(label), GUINT_TO_POINTER(site_context(*site)));
    if (!described) {
        struct frame frame = label_frame(parser, label);
        g_array_append_val(parser_stack(parser, *site), frame);
    }
    return true;
}

static site_id line_site(struct parser *parser) {
    struct frame frame = {.file = keep(parser, parser->trace->path),
                          .line = parser->line,
                          .module_flags = MODULE_INSTRUMENTED};
    site_id site = new_site(parser);
    g_array_append_val(parser_stack(parser, site), frame);
    return site;
}

static bool parse_time(struct parser *parser, uint32_t *time) {
    if (parser_accept(parser, "&")) {
        *time = parser->time;
        return *time || parser_fail(parser, "there is no step for '&' to join");
    }
    *time = parser->time + 1;
    if (g_ascii_isdigit(*parser_peek(parser)) && !parser_number32(parser, MAX_TIME, time))
        return false;
    return *time >= parser->time || parser_fail(parser, "the time is before %u", parser->time);
}

static bool parse_thread_name(struct parser *parser, struct event *event) {
    const char *name;
    uint64_t words[2] = {0};
    if (!parser_text(parser, &name))
        return false;
    if (strlen(name) > THREAD_NAME_SIZE)
        return parser_fail(parser, "a thread's name has at most %d bytes", THREAD_NAME_SIZE);
    memcpy(words, name, strnlen(name, sizeof words));
    event->address = words[0];
    event->value = words[1];
    return true;
}

static bool parse_subject(struct parser *parser, struct event *event) {
    if (event->kind == EVENT_NAME)
        return parse_thread_name(parser, event);
    if (event->kind == EVENT_CREATE || event->kind == EVENT_JOIN)
        return parse_thread(parser, &event->value);
    return !(event_fields(event->kind) & FIELD_ADDRESS) || parse_operand(parser, &event->address);
}

static void set_defaults(struct parser *parser, struct event *event) {
    uint64_t aligned = event->address | WORD_SIZE;
    if (event->kind == EVENT_ALLOC || event->kind == EVENT_FREE || event->kind == EVENT_FREED ||
        event->kind == EVENT_FORGET || event->kind == EVENT_REUSE)
        event->size = DEFAULT_BLOCK_SIZE;
    else if (event_fields(event->kind) & FIELD_SIZE)
        event->size = aligned & -aligned;
    if (event->kind == EVENT_BEGIN)
        event->value = event->thread + 1;
    if (event->kind == EVENT_SUMMARY)
        event->value =
            GPOINTER_TO_UINT(g_hash_table_lookup(parser->latest, GUINT_TO_POINTER(event->thread)));
}

static bool parse_value(struct parser *parser, struct event *event) {
    if (event->kind == EVENT_READ || event->kind == EVENT_WRITE)
        event->flags |= FLAG_VALUE;
    int fault = event->kind == EVENT_FAULT ? parser_accept_any(parser, fault_words) : -1;
    if (fault < 0)
        return parse_operand(parser, &event->value);
    event->value = fault;
    return true;
}

// One of the parts that may follow the subject, in any order.
static bool parse_detail(struct parser *parser, struct event *event, bool *has_site) {
    unsigned fields = event_fields(event->kind);
    int flag = parser_accept_any(parser, event_flag_words);
    uint32_t time;
    if (flag >= 0) {
        event->flags |= 1 << flag;
    } else if (fields & FIELD_SIZE && parser_accept(parser, "size")) {
        return parser_number(parser, UINT64_MAX, &event->size);
    } else if (fields & FIELD_VALUE && parser_accept(parser, "=")) {
        return parse_value(parser, event);
    } else if (event->kind == EVENT_SUMMARY && parser_accept(parser, "last-write")) {
        if (!parser_number32(parser, MAX_TIME, &time))
            return false;
        event->value = summary_value(time, summary_last_access(event));
    } else if (event->kind == EVENT_SUMMARY && parser_accept(parser, "last-access")) {
        if (!parser_number32(parser, MAX_TIME, &time))
            return false;
        event->value = summary_value(summary_last_write(event), time);
    } else if (fields & FIELD_SITE && *parser_peek(parser) == '@' && !*has_site) {
        site_id site = 0;
        *has_site = parse_site(parser, false, &site);
        event->context = site_context(site);
        event->offset = site_offset(site);
        return *has_site;
    } else {
        return parser_fail(parser, "'%.60s' has no meaning in this `%s`", parser_peek(parser),
                           event_word(event->kind));
    }
    return true;
}

static void add_event(struct parser *parser, const struct event *event) {
    struct process *process = parser->process;
    g_array_append_val(process->store->events, *event);
    process->events++;
    process->threads = MAX(process->threads, event_threads(event));
    if (!parser->declared && (event->kind == EVENT_SUMMARY || event->flags & FLAG_SPAN))
        process->exact = false;
    // These describe their thread, but another one logged them.
    if (event->kind != EVENT_SUMMARY && event->kind != EVENT_ALLOC && event->kind != EVENT_FREED)
        g_hash_table_insert(parser->latest, GUINT_TO_POINTER(event->thread),
                            GUINT_TO_POINTER(event->time));
    parser->time = event->time;
}

bool parse_event(struct parser *parser) {
    struct event event = {0};
    uint64_t thread = 0;
    if (!parse_time(parser, &event.time) || !parse_thread(parser, &thread))
        return false;
    int kind = parser_accept_any(parser, event_words + 1) + 1; // all but CONTEXT
    if (kind == EVENT_CONTEXT)
        return parser_expected(parser, "an event, such as read, write, lock or free");
    event.kind = kind;
    event.thread = thread;
    if (!parse_subject(parser, &event))
        return false;
    set_defaults(parser, &event);
    bool has_site = false;
    while (parser_more(parser))
        if (!parse_detail(parser, &event, &has_site))
            return false;
    if (!has_site && event_fields(kind) & FIELD_SITE)
        event.context = site_context(line_site(parser));
    const char *flaw = event_flaw(&event, MAX_THREADS);
    if (flaw)
        return parser_fail(parser, "%s", flaw);
    add_event(parser, &event);
    return true;
}
