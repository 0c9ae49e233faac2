#include "report/html_lanes.h"

#include "report/html_text.h"
#include "report/words.h"

// More would not fit side by side, so the threads that matter least then share the last lane.
enum { MAX_LANES = 4 };
// More steps in a row than this in the shared lane are folded into one.
enum { MAX_UNFOLDED = 3 };

struct lanes {
    uint32_t threads[MAX_LANES];
    unsigned count; // of lanes with a thread of their own
    bool shared;    // another follows them
};

static unsigned lane_of(const struct lanes *lanes, uint32_t thread) {
    unsigned lane = 0;
    while (lane < lanes->count && lanes->threads[lane] != thread)
        lane++;
    return lane;
}

static void give_lane(struct lanes *lanes, uint32_t thread) {
    if (lane_of(lanes, thread) < lanes->count)
        return;
    if (lanes->count < MAX_LANES)
        lanes->threads[lanes->count++] = thread;
    else
        lanes->shared = true;
}

static struct lanes lanes_of(const struct scene *scene) {
    struct lanes lanes = {0};
    foreach(struct move, move, scene->schedule) if (move->role) give_lane(&lanes, move->thread);
    unsigned leading = lanes.count;
    foreach(struct move, move, scene->schedule) give_lane(&lanes, move->thread);
    if (lanes.shared)
        lanes.count = CLAMP(leading, 2, MAX_LANES - 1);
    return lanes;
}

static void put_step(GString *page, const struct scene *scene, const struct move *move,
                     bool named) {
    g_autofree char *thread = words_thread(move->thread, scene_thread_name(scene, move->thread));
    g_autofree char *text = words_move(move);
    g_autofree char *location = words_location(&move->place, true);
    html_put(page, "<div class='step %s' title='%s'>",
             move->pauses ? "pause" : ROLE_NAMES[move->role] ?: "", move->place.function ?: "");
    if (named)
        html_put(page, "<b>%s</b> ", thread);
    html_put(page, "%s<small>%s</small></div>", text, location);
}

// How many steps from this one on share a row.
static guint row_length(const struct lanes *lanes, struct move *const *moves, guint count) {
    guint length = 0;
    while (length < count && lane_of(lanes, moves[length]->thread) == lanes->count &&
           !moves[length]->pauses)
        length++;
    return length > MAX_UNFOLDED ? length : 1;
}

static void put_cell(GString *page, const struct scene *scene, struct move *const *moves,
                     guint count, bool named) {
    if (count > 1)
        html_put(page, "<details><summary>%u steps</summary>", count);
    for (guint i = 0; i < count; i++)
        put_step(page, scene, moves[i], named);
    if (count > 1)
        html_put(page, "</details>");
}

static void put_order(GString *page, const char *title, const struct scene *scene,
                      const GPtrArray *moves) {
    struct lanes lanes = lanes_of(scene);
    html_put(page, "<div><h3>%s</h3><div class='lanes'><table><thead><tr><th></th>", title);
    for (unsigned lane = 0; lane < lanes.count; lane++) {
        uint32_t thread = lanes.threads[lane];
        g_autofree char *name = words_thread(thread, scene_thread_name(scene, thread));
        html_put(page, "<th>%s</th>", name);
    }
    if (lanes.shared)
        html_put(page, "<th>other threads</th>");
    html_put(page, "</tr></thead><tbody>");
    for (guint at = 0, length; at < moves->len; at += length) {
        struct move *const *row = (struct move *const *)moves->pdata + at;
        length = row_length(&lanes, row, moves->len - at);
        html_put(page, "<tr><th>%u</th>", at + 1);
        for (unsigned lane = 0; lane < lanes.count + lanes.shared; lane++) {
            html_put(page, "<td>");
            if (lane == lane_of(&lanes, row[0]->thread))
                put_cell(page, scene, row, length, lane == lanes.count);
            html_put(page, "</td>");
        }
        html_put(page, "</tr>");
    }
    html_put(page, "</tbody></table></div></div>");
}

static bool is_done_later(const struct scene *scene, const struct move *pause) {
    foreach(struct move, move, scene->schedule) if (!move->pauses &&
                                                    move->thread == pause->thread &&
                                                    move->recorded == pause->recorded) return true;
    return false;
}

static int compare_recorded(gconstpointer first, gconstpointer second) {
    const struct move *a = *(struct move *const *)first, *b = *(struct move *const *)second;
    return (a->recorded > b->recorded) - (a->recorded < b->recorded);
}

// The same steps as they were recorded: nobody paused, and the use did no harm.
static GPtrArray *recorded_moves(const struct scene *scene) {
    GPtrArray *moves = g_ptr_array_new_with_free_func(g_free);
    foreach(struct move, move, scene->schedule) {
        if (move->pauses && is_done_later(scene, move))
            continue;
        struct move *copy = g_memdup2(move, sizeof *move);
        copy->pauses = false;
        if (copy->role == ROLE_USE)
            copy->action = scene->free ? "uses the block" : "follows the pointer";
        g_ptr_array_add(moves, copy);
    }
    g_ptr_array_sort(moves, compare_recorded);
    return moves;
}

static bool is_as_recorded(const struct scene *scene) {
    unsigned previous = 0;
    foreach(struct move, move, scene->schedule) {
        if (move->pauses || move->recorded < previous)
            return false;
        previous = move->recorded;
    }
    return true;
}

void html_put_orders(GString *page, const struct scene *scene) {
    if (!scene->schedule->len)
        return;
    html_put(page, "<div class='columns'>");
    g_autoptr(GPtrArray) recorded = recorded_moves(scene);
    put_order(page, "Recorded order", scene, is_as_recorded(scene) ? scene->schedule : recorded);
    put_order(page, "Failing order", scene, scene->schedule);
    html_put(page, "</div>");
}
