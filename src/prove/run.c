#include "prove/run.h"

#include "symbols/symbols.h"

// Steering slows a run, and the holds of each rank may add up to twice their time-out.
static const double SLOWDOWN = 10, HOLDS_IN_ALL = 6, SPARE_SECONDS = 5;
static const double SHORTEST_HOLD = 1, LONGEST_HOLD = 30;

uint32_t run_hold_milliseconds(const struct prove_options *options) {
    double seconds = CLAMP(3 * options->first.seconds, SHORTEST_HOLD, LONGEST_HOLD);
    return (uint32_t)(1000 * seconds);
}

static unsigned count_targets(const struct trace *first, const struct plan *plan) {
    unsigned count = 0;
    for (unsigned i = 0; i < first->processes->len; i++) {
        const struct process *process = first->processes->pdata[i];
        count += process->key == plan->process && process->threads > 1;
    }
    return count;
}

struct launch run_launch(const struct trace *first, const struct prove_options *options,
                         const struct plan *plan, const char *input_file) {
    // A server that was stopped is stopped again, as its shut-down may be where the fault is.
    bool was_stopped = options->first.timed_out || options->first.interrupted;
    double seconds = was_stopped
                         ? options->first.seconds
                         : SLOWDOWN * options->first.seconds +
                               HOLDS_IN_ALL * plan->hold_milliseconds / 1000 + SPARE_SECONDS;
    return (struct launch){.command = first->command,
                           .working_folder = first->folder,
                           .environment = first->environment,
                           .streams = STREAMS_RERUN,
                           .input_file = input_file,
                           .options = SPOOL_RERUN | (first->exact ? SPOOL_EXACT : 0) |
                                      (first->reuse_heap ? SPOOL_REUSE_HEAP : 0),
                           .seconds = options->duration ? options->duration : seconds,
                           .stops_gently = was_stopped || options->duration,
                           .max_size = options->max_size,
                           .targets = count_targets(first, plan)};
}

static unsigned all_flags(const struct trace *trace) {
    unsigned flags = 0;
    for (unsigned i = 0; i < trace->processes->len; i++)
        flags |= ((const struct process *)trace->processes->pdata[i])->flags;
    return flags;
}

static bool analyse(struct run *run, const char *folder, const struct predict_options *predict,
                    GError **error) {
    if (!(run->trace = trace_open(folder, error)))
        return false;
    if (!predict && !(all_flags(run->trace) & (SPOOL_FAULTED | SPOOL_INCIDENT)))
        return true;
    trace_close((struct trace *)run->trace);
    if (!(run->trace = symbols_open_trace(folder, true, error)))
        return false;
    run->analyses = predict_trace(
        run->trace, predict ? predict : &(struct predict_options){.facts_only = true}, error);
    return run->analyses;
}

struct run *run_perform(struct launch *launch, const struct plan *plan,
                        const struct predict_options *predict, GError **error) {
    g_autoptr(GBytes) bytes = g_bytes_new(plan, sizeof *plan);
    struct run *run = g_new0(struct run, 1);
    run->plan = *plan;
    launch->plan = bytes;
    if (!launch_run(launch, &run->result, error) ||
        !analyse(run, launch->trace_folder, run->result.interrupted ? NULL : predict, error))
        g_clear_pointer(&run, run_free);
    launch->plan = NULL;
    return run;
}

void run_free(struct run *run) {
    g_clear_pointer(&run->analyses, g_ptr_array_unref);
    if (run->trace)
        trace_close((struct trace *)run->trace);
    g_free(run);
}

bool run_was_steered(const struct run *run) {
    return all_flags(run->trace) & SPOOL_STEERED;
}

enum reason run_reason(const struct run *run) {
    uint64_t blocked = 0, timed_out = run->result.timed_out;
    for (unsigned i = 0; i < run->trace->processes->len; i++) {
        const struct process *process = run->trace->processes->pdata[i];
        blocked += process->counters[COUNTER_HOLDS_BLOCKED];
        timed_out += process->counters[COUNTER_HOLDS_TIMED_OUT];
    }
    return timed_out ? REASON_TIMED_OUT : blocked ? REASON_BLOCKED : REASON_DIVERGED;
}

void plan_loosen(struct plan *plan) {
    plan->order_count = 0;
    plan->trap.user = 0;
    plan->trap.armed = (struct plan_point){0};
}

bool run_next_prediction(const struct run *run, struct walk *walk) {
    for (; run->analyses && walk->process < run->analyses->len;
         walk->process++, walk->prediction = 0) {
        const struct analysis *analysis = run->analyses->pdata[walk->process];
        if (walk->prediction < analysis->predictions->len) {
            walk->evidence =
                (struct evidence){run->trace->processes->pdata[walk->process], analysis,
                                  analysis->predictions->pdata[walk->prediction++]};
            return true;
        }
    }
    return false;
}
