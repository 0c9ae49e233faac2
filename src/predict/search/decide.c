#include "predict/search/decide.h"

#include "predict/search/check.h"
#include "predict/search/greedy.h"
#include "predict/search/refute.h"
#include "predict/search/solver.h"

enum { FIRST_WIDTH = 64, WIDENING = 4 };

static bool finish_schedule(const struct model *model, struct candidate candidate,
                            GArray *schedule) {
    g_array_append_val(schedule, candidate.use);
    if (check_schedule(model, (uint32_t *)schedule->data, schedule->len, candidate.free))
        return true;
    g_array_set_size(schedule, 0);
    return false;
}

static bool is_refuted(const struct model *model, const struct order *order,
                       struct candidate candidate) {
    struct cut cut = cut_new(model, order, candidate);
    bool refuted = refute(&cut);
    cut_free(&cut);
    return refuted;
}

static bool keep_recorded_order(struct cut *cut, GArray *schedule) {
    cut_close_wanted(cut);
    bool is_complete;
    g_autoptr(GArray) ran = greedy_run(cut, &is_complete);
    if (!is_complete)
        return false;
    g_array_append_vals(schedule, ran->data, ran->len);
    return finish_schedule(cut->model, cut->candidate, schedule);
}

bool refute_with_any_links(const struct model *model, struct candidate candidate) {
    return is_refuted(model, model->forced, candidate);
}

enum verdict refute_with_recorded_links(const struct model *model, struct candidate candidate) {
    return is_refuted(model, model->pinned, candidate) ? VERDICT_NEEDS_OTHER_LINKS : VERDICT_OPEN;
}

enum verdict decide_with_recorded_links(const struct model *model, struct candidate candidate,
                                        GArray *schedule) {
    struct cut cut = cut_new(model, model->pinned, candidate);
    enum verdict verdict = refute(&cut) ? VERDICT_NEEDS_OTHER_LINKS : VERDICT_OPEN;
    if (verdict == VERDICT_OPEN && keep_recorded_order(&cut, schedule))
        verdict = VERDICT_FOUND;
    cut_free(&cut);
    return verdict;
}

// The recorded links, where they may all stand, make the better guess at what has to run.
static struct cut cut_to_thaw(const struct model *model, struct candidate candidate) {
    struct cut cut = cut_new(model, model->pinned, candidate);
    if (refute(&cut)) {
        cut_free(&cut);
        cut = cut_new(model, model->forced, candidate);
        refute(&cut);
    }
    cut_close_wanted(&cut);
    return cut;
}

enum verdict decide_by_solver(const struct model *model, struct candidate candidate, size_t widest,
                              double seconds, GArray *schedule) {
    if (refute_with_any_links(model, candidate))
        return VERDICT_REFUTED;
    struct cut cut = cut_to_thaw(model, candidate);
    bool is_complete;
    g_autoptr(GArray) ran = greedy_run(&cut, &is_complete);
    enum verdict verdict = VERDICT_OPEN;
    enum answer answer = ANSWER_NO;
    for (size_t width = FIRST_WIDTH; answer == ANSWER_NO && verdict == VERDICT_OPEN;
         width *= WIDENING) {
        struct window window = window_new(&cut, ran, width);
        answer =
            window.open->len <= widest ? solver_ask(&window, seconds, schedule) : ANSWER_UNKNOWN;
        if (answer == ANSWER_YES && finish_schedule(model, candidate, schedule))
            verdict = VERDICT_FOUND;
        else if (answer == ANSWER_NO && window.is_whole)
            verdict = VERDICT_REFUTED;
        window_free(&window);
    }
    cut_free(&cut);
    return verdict;
}
