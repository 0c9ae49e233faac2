#include "trace/store.h"

struct cursor {
    const GArray *events;
};

struct cursor *cursor_open(const struct process *process) {
    struct cursor *cursor = g_new(struct cursor, 1);
    cursor->events = process->store->events;
    return cursor;
}

size_t cursor_next(struct cursor *cursor, const struct event **events, GError **error) {
    (void)error;
    const GArray *all = g_steal_pointer(&cursor->events);
    *events = all ? (const struct event *)all->data : NULL;
    return all ? all->len : 0;
}

void cursor_close(struct cursor *cursor) {
    g_free(cursor);
}
