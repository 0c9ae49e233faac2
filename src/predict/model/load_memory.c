// Turns accesses and summaries into operations. Each part of a word that accesses set apart
// is a variable of its own.
#include "predict/model/loader.h"

static struct op *op_at(struct loader *loader, uint32_t index) {
    return &g_array_index(loader->ops, struct op, index);
}

static struct span *span_at(struct loader *loader, uint32_t link) {
    return &g_array_index(loader->spans, struct span, link - 1);
}

// Calls for each variable of a word: its object, and its bytes as bits.
#define FOR_EACH_VARIABLE(variable, bytes, loader, word)                                           \
    for (uint32_t variable = first_variable(loader, word), bytes = bytes_from(word, 0); bytes;     \
         variable++, bytes = bytes_from(word, 32 - __builtin_clz(bytes)))

static uint32_t bytes_from(const struct word *word, unsigned first) {
    if (first == WORD_SIZE)
        return 0;
    unsigned end = __builtin_ctz((word->cuts | 1U << WORD_SIZE) & ~((2U << first) - 1));
    return (1U << end) - (1U << first);
}

static uint32_t first_variable(struct loader *loader, struct word *word) {
    if (!word->variable) {
        word->variable = loader->objects->len + 1;
        for (int i = 0; i <= __builtin_popcount(word->cuts); i++)
            loader_object(loader, OBJECT_VARIABLE, 0);
    }
    return word->variable - 1;
}

static uint64_t value_of(const struct event *event, uint32_t bytes) {
    uint64_t value = event->value << event->address % WORD_SIZE * 8 >> __builtin_ctz(bytes) * 8;
    return bytes == 0xff ? value : value & ((UINT64_C(1) << __builtin_popcount(bytes) * 8) - 1);
}

// Two pointers are equal only if they name the same block, so where addresses are reused a value
// carries the generation of what it points to. Guessing needs the bare values.
static uint64_t generation_named(struct loader *loader, const struct event *event,
                                 struct word *word) {
    if (!loader->has_reuse || !loader->scope->reduce || event->size != WORD_SIZE ||
        event->value >> ADDRESS_BITS)
        return 0;
    if (word->unnamed_since && event->flags & FLAG_VALUE) {
        word->names = generation_at(loader, event->value, word->unnamed_since);
        word->unnamed_since = 0;
    }
    return (uint64_t)word->names << ADDRESS_BITS;
}

static void add_access(struct loader *loader, enum op_kind kind, uint32_t variable,
                       const struct event *event, struct word *word, uint32_t bytes) {
    uint64_t generation = bytes == 0xff ? generation_named(loader, event, word) : 0;
    struct op *op = loader_op(loader, loader_step(loader, event), kind, variable);
    // Unlogged writes may follow the one that begins a span. If none did, a reader tells its value.
    bool is_known =
        event->flags & FLAG_VALUE && !(event->kind == EVENT_WRITE && event->flags & FLAG_SPAN);
    op->flags = (is_known ? OP_KNOWN : 0) | (bytes == 0xff ? OP_POINTER : 0);
    op->value = event->flags & FLAG_VALUE ? value_of(event, bytes) | generation : 0;
}

// Spans that end with no SUMMARY had nothing in them.
static void close_spans(struct loader *loader, struct word *word, bool all) {
    for (uint32_t *link = &word->spans; *link;) {
        struct span *span = span_at(loader, *link);
        if (all || span->writes)
            *link = span->next;
        else
            link = &span->next;
    }
}

static void guard(struct loader *loader, const struct span *span, uint32_t until) {
    for (uint32_t i = span->first_op; i < span->end_op; i++) {
        op_at(loader, i)->flags = (op_at(loader, i)->flags & ~OP_TENTATIVE) | OP_GUARD;
        op_at(loader, i)->other = until;
    }
}

// Nobody can say who made an unrecorded write, so the read that saw it stands in for it, after all
// that came before.
static void add_unseen_write(struct loader *loader, uint32_t node, enum change change) {
    for (uint32_t thread = 0; change == CHANGE_FOREIGN && thread < loader->thread_count; thread++)
        loader_after(loader, node, loader->threads[thread].last_node);
}

static void access_variables(struct loader *loader, const struct event *event, struct word *word,
                             uint64_t address) {
    uint32_t node = loader_step(loader, event);
    bool writes = event->kind == EVENT_WRITE;
    enum change change = sighting_update(&word->sighting, event, address);
    add_unseen_write(loader, node, change);
    close_spans(loader, word, writes);
    word->has_write |= writes || change;
    if (writes || change)
        word->unnamed_since = event->time;
    struct span span = {word->spans, event->thread, loader->ops->len, .writes = writes};
    FOR_EACH_VARIABLE (variable, bytes, loader, word) {
        if (!(bytes & event_mask(event, address))) {
            if (event->flags & FLAG_SPAN)
                loader_op(loader, node, OP_READ, variable)->flags = OP_TENTATIVE;
            // From here on it may change unlogged, so no other thread can count on its old value.
            if (event->flags & FLAG_SPAN && writes)
                loader_op(loader, node, OP_WRITE, variable)->flags = OP_TENTATIVE;
            continue;
        }
        if (change)
            loader_op(loader, node, OP_READ, variable);
        add_access(loader, writes || change ? OP_WRITE : OP_READ, variable, event, word, bytes);
    }
    if (event->flags & FLAG_SPAN) {
        span.end_op = loader->ops->len;
        g_array_append_val(loader->spans, span);
        word->spans = loader->spans->len;
    }
}

static void load_access(struct loader *loader, const struct event *event) {
    struct use use = {.event = event};
    FOR_EACH_WORD (address, event) {
        struct word *word = word_map_at(loader->words, address);
        if (event_is_use(event))
            load_use(loader, &use, word);
        if (word->is_shared && word->is_written)
            access_variables(loader, event, word, address);
    }
}

static void load_prior(struct loader *loader, const struct event *event) {
    struct word *word = word_map_at(loader->words, event->address);
    if (!word->is_shared || !word->is_written || word->variable || event->size > WORD_SIZE)
        return;
    FOR_EACH_VARIABLE (variable, bytes, loader, word) {
        struct object *object = &g_array_index(loader->objects, struct object, variable);
        object->has_initial = (bytes & event_mask(event, word_of(event->address))) == bytes;
        object->value = object->has_initial ? value_of(event, bytes) : 0;
    }
}

static bool take_span(struct loader *loader, struct word *word, uint32_t thread,
                      struct span *span) {
    uint32_t *link = &word->spans;
    while (*link && span_at(loader, *link)->thread != thread)
        link = &span_at(loader, *link)->next;
    if (!*link)
        return false;
    *span = *span_at(loader, *link);
    *link = span->next;
    return true;
}

static void summarise_variables(struct loader *loader, const struct event *event, struct word *word,
                                uint32_t accessed, uint32_t written) {
    struct span span = {.first_op = loader->ops->len};
    // With no span, the thread has had the word since its allocation, or since before the scope.
    if (!take_span(loader, word, event->thread, &span)) {
        uint32_t first = loader_first_node(loader, event->thread);
        span.first_op = loader->ops->len;
        if (!word->has_write)
            FOR_EACH_VARIABLE (variable, bytes, loader, word)
                loader_op(loader, first, OP_READ, variable);
        span.end_op = loader->ops->len;
    }
    guard(loader, &span,
          loader_gap(loader, event, accessed, written == accessed ? PHASE_WRITES : PHASE_READS));
    if (written < loader->scope->first_time)
        return;
    uint32_t node = loader_gap(loader, event, written, PHASE_WRITES);
    word->sighting.known = 0;
    word->has_write = true;
    word->unnamed_since = written;
    FOR_EACH_VARIABLE (variable, bytes, loader, word)
        loader_op(loader, node, OP_WRITE, variable)->flags = bytes == 0xff ? OP_POINTER : 0;
}

static void load_summary(struct loader *loader, const struct event *event) {
    uint32_t accessed = MIN(summary_last_access(event), loader->threads[event->thread].latest);
    uint32_t written = MIN(summary_last_write(event), accessed);
    struct use use = {.event = event, .gap_time = accessed};
    if (accessed < loader->scope->first_time)
        return;
    FOR_EACH_WORD (address, event) {
        struct word *word = word_map_at(loader->words, address);
        load_use(loader, &use, word);
        if (word->is_shared && word->is_written)
            summarise_variables(loader, event, word, accessed, written);
    }
}

static void end_life(void *unused, void *entry) {
    (void)unused;
    struct word *word = entry;
    word->sighting.known = 0;
    word->variable = word->spans = word->has_write = 0;
}

void load_memory_event(struct loader *loader, const struct event *event) {
    switch (event->kind) {
    case EVENT_READ:
    case EVENT_WRITE:
        load_access(loader, event);
        break;
    case EVENT_PRIOR:
        load_prior(loader, event);
        break;
    case EVENT_SUMMARY:
        load_summary(loader, event);
        break;
    case EVENT_FREE:
    case EVENT_REUSE:
    case EVENT_FORGET:
        load_block_event(loader, event);
        word_map_visit(loader->words, event->address, event->size, false, end_life, NULL);
        break;
    default:
        if (event_is_use(event))
            load_use(loader, &(struct use){.event = event},
                     word_map_at(loader->words, event->address));
    }
}

static void guard_to_end(void *loader, void *entry) {
    for (uint32_t link = ((struct word *)entry)->spans; link; link = span_at(loader, link)->next)
        guard(loader, span_at(loader, link), NONE);
}

// Nobody took these words away, so their owners may have gone on using them.
void load_open_spans(struct loader *loader) {
    word_map_visit(loader->words, 0, UINT64_MAX, false, guard_to_end, loader);
}
