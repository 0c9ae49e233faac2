#include "predict/search/window.h"

static bool may_run(const struct window *window, uint32_t node) {
    return node != NONE &&
           !candidate_excludes(window->model, window->model->forced, window->candidate, node);
}

static void open_next(struct window *window, uint32_t *next) {
    g_array_append_val(window->open, *next);
    *next = window->model->nodes[*next].next;
}

struct window window_new(const struct cut *cut, const GArray *ran, size_t width) {
    const struct model *model = cut->model;
    struct window window = {model,
                            cut->candidate,
                            (const uint32_t *)ran->data,
                            ran->len - MIN(width, ran->len),
                            g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                            false};
    g_autofree uint32_t *next = g_memdup2(model->first_nodes, model->threads * sizeof *next);
    for (size_t i = 0; i < window.frozen_count; i++)
        next[model->nodes[window.frozen[i]].thread] = model->nodes[window.frozen[i]].next;
    for (uint32_t thread = 0; thread < model->threads; thread++)
        while (cut_has(cut, next[thread]))
            open_next(&window, &next[thread]);
    bool has_more = true;
    for (size_t limit = window.open->len + width; has_more && window.open->len < limit;) {
        has_more = false;
        for (uint32_t thread = 0; thread < model->threads; thread++)
            if (may_run(&window, next[thread])) {
                has_more = true;
                if (window.open->len < limit)
                    open_next(&window, &next[thread]);
            }
    }
    window.is_whole = !window.frozen_count && !has_more;
    return window;
}

void window_free(struct window *window) {
    g_array_unref(window->open);
}
