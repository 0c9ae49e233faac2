// Runs the most promising guess, analyses that run in turn, and adds its guesses to the rest.
#include "base/error.h"
#include "prove/inquiry.h"

// A guess that builds on another needs both to work.
static const double COST_OF_DEPTH = 1.5;
// The seed only breaks near ties.
static const double COST_OF_CHANCE = 0.25;

struct choice {
    const struct guess *guess;
    const struct run *run;
    struct intent intent;
    double cost;
};

struct frontier {
    GArray *choices;
    GHashTable *tried; // keys
    GRand *random;
};

static void add_choices(struct frontier *frontier, const struct run *run) {
    for (unsigned i = 0; run->analyses && i < run->analyses->len; i++) {
        const GPtrArray *guesses = ((struct analysis *)run->analyses->pdata[i])->guesses;
        for (unsigned j = 0; j < guesses->len; j++) {
            const struct guess *guess = guesses->pdata[j];
            struct choice choice = {
                guess,
                run,
                {guess->steps, run->trace->processes->pdata[i], run->analyses->pdata[i]},
                guess->cost + run->depth * COST_OF_DEPTH +
                    g_rand_double(frontier->random) * COST_OF_CHANCE};
            g_array_append_val(frontier->choices, choice);
        }
    }
}

static bool choose(const struct frontier *frontier, struct choice *best) {
    best->guess = NULL;
    for (unsigned i = 0; i < frontier->choices->len; i++) {
        const struct choice *choice = &g_array_index(frontier->choices, struct choice, i);
        if ((!best->guess || choice->cost < best->cost) &&
            !g_hash_table_contains(frontier->tried, &choice->guess->key))
            *best = *choice;
    }
    return best->guess;
}

static bool try_choice(struct inquiry *inquiry, struct frontier *frontier, struct choice choice,
                       GError **error) {
    struct predict_options predict = inquiry->options->predict;
    predict.guess = true;
    struct plan plan = choice.guess->steering->plan;
    plan.hold_milliseconds = run_hold_milliseconds(inquiry->options);
    inquiry_inherit(&plan, choice.run);
    g_hash_table_add(frontier->tried, (void *)&choice.guess->key);
    g_hash_table_add(frontier->tried, (void *)&choice.guess->undo_key);
    struct run *run = inquiry_rerun(inquiry, &plan, &predict, error);
    if (!run)
        return false;
    run->depth = choice.run->depth + 1;
    unsigned leads = inquiry->leads->len;
    if (!inquiry_absorb(inquiry, run, choice.intent) && leads == inquiry->leads->len)
        report_stats(inquiry->report)->guesses++;
    add_choices(frontier, run);
    return confirm_leads(inquiry, error);
}

bool explore(struct inquiry *inquiry, GError **error) {
    const struct prove_options *options = inquiry->options;
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(struct choice));
    g_autoptr(GHashTable) tried = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GRand) random =
        g_rand_new_with_seed_array((guint32[]){options->seed, options->seed >> 32}, 2);
    struct frontier frontier = {choices, tried, random};
    struct choice choice;
    add_choices(&frontier, &inquiry->first);
    report_stats(inquiry->report)->explored = true;
    if (choose(&frontier, &choice))
        say("exploring: the whole command runs up to %u more times, side effects included",
            options->explore);
    for (unsigned i = 0;
         i < options->explore && !inquiry->is_interrupted && choose(&frontier, &choice); i++)
        if (!try_choice(inquiry, &frontier, choice, error))
            return false;
    report_stats(inquiry->report)->exhausted = !choose(&frontier, &choice);
    return true;
}
