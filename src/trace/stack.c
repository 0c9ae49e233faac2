#include "trace/store.h"

GArray *process_stack(const struct process *process, site_id site) {
    GArray *stack = g_hash_table_lookup(process->store->stacks, &site);
    return stack ? g_array_copy(stack) : g_array_new(FALSE, FALSE, sizeof(struct frame));
}
