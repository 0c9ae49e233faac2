// Turns a site into frames, by way of the chain of contexts.
#include "trace/store.h"

const struct module *process_module(const struct process *process, uint64_t code) {
    uint32_t index = code_module(code);
    return index && index <= process->modules->len
               ? &g_array_index(process->modules, struct module, index - 1)
               : NULL;
}

static bool lies_in(const struct process *process, uint64_t code, enum module_flag flag) {
    const struct module *module = process_module(process, code);
    return module && module->flags & flag;
}

static const struct context *find_context(const struct process *process, uint32_t id) {
    return id ? g_hash_table_lookup(process->store->contexts, &id) : NULL;
}

static bool is_interceptor(const struct process *process, const struct context *context) {
    return lies_in(process, context->function, MODULE_RUNTIME);
}

// These two give the code address of a frame, or 0 if it is not to be shown.
static uint64_t instruction(const struct process *process, const struct context *context,
                            site_id site) {
    if (!context || !code_address(context->function) || is_interceptor(process, context))
        return 0;
    return context->function + (uint64_t)site_offset(site) * OFFSET_UNIT - 1;
}

static uint64_t call(const struct process *process, const struct context *context) {
    bool starts_thread =
        !context->parent && !is_interceptor(process, context) &&
        (lies_in(process, context->call, MODULE_SYSTEM) || !process_module(process, context->call));
    if (!code_address(context->call) || starts_thread ||
        lies_in(process, context->call, MODULE_RUNTIME))
        return 0;
    return context->call - 1;
}

void process_each_code(const struct process *process,
                       void (*visit)(const struct process *process, uint64_t code)) {
    const GArray *sites = process->store->sites;
    for (unsigned i = 0; i < sites->len; i++) {
        site_id site = g_array_index(sites, site_id, i);
        visit(process, instruction(process, find_context(process, site_context(site)), site));
    }
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, process->store->contexts);
    for (struct context *context; g_hash_table_iter_next(&contexts, NULL, (void **)&context);) {
        if (is_interceptor(process, context))
            visit(process, context->function);
        visit(process, call(process, context));
    }
}

GArray *process_stack(const struct process *process, site_id site) {
    GArray *written = g_hash_table_lookup(process->store->stacks, &site);
    if (written)
        return g_array_copy(written);
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(struct frame));
    const struct context *context = find_context(process, site_context(site));
    uint64_t code = instruction(process, context, site);
    if (code)
        symbols_append(process, code, stack);
    // The bound also ends a chain that loops.
    for (unsigned depth = 0; context && depth < MAX_STACK_DEPTH; depth++) {
        if (is_interceptor(process, context))
            symbols_append(process, context->function, stack);
        if ((code = call(process, context)))
            symbols_append(process, code, stack);
        context = find_context(process, context->parent);
    }
    return stack;
}
