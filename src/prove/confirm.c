// Tries to make each prediction happen. The leads take turns, so that one that cannot be confirmed
// does not use up the re-runs of the rest.
#include "base/error.h"
#include "prove/inquiry.h"

enum tactic {
    TACTIC_SCRIPTED,  // keep the schedule's orders, and trap the user where it has got that far
    TACTIC_LOOSE,     // for a program that does not repeat itself: trap any thread, at any time
    TACTIC_REVERSALS, // keep only the orders that differ from the recorded run
    TACTICS,
    // With several uses, each of the first few gets a scripted try of its own.
    MAX_ATTEMPTS = TACTICS + 3,
};

static bool has_attempt_left(const struct lead *lead) {
    return !lead->is_proved && lead->attempts < MIN(TACTICS + lead->clues->len - 1, MAX_ATTEMPTS);
}

static struct plan plan_for(const struct lead *lead, const struct clue *clue) {
    struct plan plan = clue->plan;
    if (lead->attempts == TACTIC_LOOSE)
        plan_loosen(&plan);
    else if (lead->attempts == TACTIC_REVERSALS)
        plan.order_count = clue->evidence.prediction->steering->reversals;
    inquiry_inherit(&plan, clue->run);
    return plan;
}

static bool attempt(struct inquiry *inquiry, struct lead *lead, GError **error) {
    if (!inquiry->runs->len)
        say("a fault is predicted; to confirm it, the whole command runs again, side effects "
            "included");
    const struct clue *clue =
        lead->clues->pdata[lead->attempts < TACTICS ? 0 : lead->attempts - TACTICS + 1];
    struct plan plan = plan_for(lead, clue);
    const struct run *run = inquiry_rerun(inquiry, &plan, NULL, error);
    if (!run)
        return false;
    inquiry->confirming_runs++;
    if (lead->reason == REASON_OUT_OF_RERUNS && !run->result.interrupted)
        lead->reason = run_reason(run);
    lead->attempts += !run_missed_its_process(run);
    inquiry_absorb(inquiry, run, clue->intent);
    return true;
}

static struct lead *next_lead(const struct inquiry *inquiry) {
    struct lead *next = NULL;
    for (unsigned i = 0; i < inquiry->leads->len; i++) {
        struct lead *lead = inquiry->leads->pdata[i];
        if (has_attempt_left(lead) && (!next || lead->attempts < next->attempts))
            next = lead;
    }
    return next;
}

bool confirm_leads(struct inquiry *inquiry, GError **error) {
    struct lead *lead;
    while (inquiry->confirming_runs < inquiry->options->max_reruns && !inquiry->is_interrupted &&
           (lead = next_lead(inquiry)))
        if (!attempt(inquiry, lead, error))
            return false;
    return true;
}
