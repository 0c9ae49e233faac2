#include "prove/replay/replay.h"

#include "base/error.h"
#include "prove/replay/replay_file.h"
#include "prove/runs/run.h"
#include "prove/runs/verbose.h"
#include "report/words.h"
#include "symbols/symbols.h"
#include "trace/folder.h"

#include <unistd.h>

// A search's plan that could not be cut down may work only once in twenty runs. It gets at least
// the first number of tries, and up to the second while they are quick.
enum { LEAST_TRIES = 10, MOST_TRIES = 100, SECONDS_FOR_MORE_TRIES = 20 };
// Any other plan takes turns with its looser form.
enum { TRIES_OF_A_PREDICTION = 6 };

// Paths reach the wrapper through the environment, so that gdb and the shell never parse them. At a
// fault, gdb finds the program's own frame. If a hook stands in for the access, it returns there.
static const char GDB_SCRIPT[] =
    "set breakpoint pending on\n"
    "set print thread-events off\n"
    "set exec-wrapper sh -c 'LD_PRELOAD=$UFO_PRELOAD exec \"$@\" <\"$UFO_INPUT\"' sh\n"
    "pipe break ufo_fault_breakpoint | cat >/dev/null\n"
    "commands\n"
    "  silent\n"
    "end\n"
    "pipe handle SIGTERM nostop noprint pass | cat >/dev/null\n"
    "run\n"
    "if $_isvoid($_exitcode)\n"
    "  set $ufo_return = *(unsigned long *)&ufo_fault_return\n"
    "  while $ufo_return && (unsigned long)$pc != $ufo_return\n"
    "    up-silently\n"
    "  end\n"
    "  echo \\nufo: the fault is here:\\n\n"
    "  frame\n"
    "  if $ufo_return && *(char *)&ufo_fault_is_next\n"
    "    eval \"tbreak *%lu thread %d\", $ufo_return, $_thread\n"
    "    continue\n"
    "  end\n"
    "end\n";

// A finding of a later run may come from a process whose arguments no process of the first had.
static const struct process *process_of(const struct trace *trace, const struct replay_file *file) {
    const struct process *found = NULL;
    int best = -1;
    for (unsigned i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];
        int likeness = 2 * (process->key == file->process) + (process->threads > 1);
        if (key_of_program(process->key) == key_of_program(file->process) && likeness > best) {
            found = process;
            best = likeness;
        }
    }
    return found;
}

// A driver may put its program into a new temporary folder each time.
static bool may_come_back(const struct trace *trace, const struct process *process,
                          const struct module *module) {
    g_autofree char *folder = g_path_get_dirname(module->path);
    return !g_file_test(folder, G_FILE_TEST_EXISTS) &&
           g_file_test(trace->folder, G_FILE_TEST_IS_DIR) &&
           !g_strv_equal((const char **)trace->command, (const char **)process->command);
}

static bool is_same_build(const struct trace *trace, const struct process *process,
                          GError **error) {
    for (unsigned i = 0; i < process->modules->len; i++) {
        const struct module *module = &g_array_index(process->modules, struct module, i);
        if (!(module->flags & MODULE_INSTRUMENTED) || may_come_back(trace, process, module))
            continue;
        g_autofree char *now = symbols_build_id(module->path);
        if (g_strcmp0(now, module->build_id) == 0)
            continue;
        fail(error,
             now ? "'%s' has been rebuilt since it was recorded: its build id differs"
                 : "'%s', which was recorded, is gone",
             module->path);
        return remedy(error, "Restore that build, or record this one with ufo run.");
    }
    return true;
}

static void announce(const struct launch *launch) {
    g_autofree char *command = words_command(launch->command);
    say("running, in %s: %s", launch->working_folder, command);
}

enum replay_result { HAPPENED, NOT_HAPPENED, PROCESS_MISSED, GIVEN_UP };

static enum replay_result judge(struct run *run, const struct replay_file *file) {
    if (run_shows(run, &file->symptom, NULL))
        return HAPPENED;
    if (run->result.interrupted)
        return GIVEN_UP;
    return run_missed_its_process(run) ? PROCESS_MISSED : NOT_HAPPENED;
}

static enum replay_result run_once(struct launch *launch, const struct plan *plan,
                                   const struct replay_file *file, bool verbose, GError **error) {
    g_autofree char *folder = g_dir_make_tmp("ufo-replay-XXXXXX", error);
    if (!folder) {
        remedy(error, "Set TMPDIR to a folder that can be written.");
        return GIVEN_UP;
    }
    launch->trace_folder = folder;
    announce(launch);
    struct run *run = run_perform(launch, plan, NULL, error);
    enum replay_result result = run ? judge(run, file) : GIVEN_UP;
    if (run && verbose)
        verbose_run(1, "to replay", run);
    g_clear_pointer(&run, run_free);
    folder_remove(folder);
    return result;
}

static char **debugger_environment(const struct trace *trace, const char *runtime,
                                   const char *input) {
    char **environment = g_strdupv(trace->environment);
    environment = g_environ_setenv(environment, "UFO_PRELOAD", runtime, TRUE);
    return g_environ_setenv(environment, "UFO_INPUT",
                            g_file_test(input, G_FILE_TEST_EXISTS) ? input : "/dev/null", TRUE);
}

static enum replay_result debug(const struct trace *trace, const struct process *process,
                                struct launch *launch, const struct replay_file *file,
                                GError **error) {
    g_autofree char *gdb = g_find_program_in_path("gdb"), *script = NULL;
    if (!gdb) {
        fail(error, "gdb is not on PATH");
        remedy(error, "Install it, or replay without --gdb.");
        return GIVEN_UP;
    }
    const char *runtime = launch_runtime(error);
    int descriptor = runtime ? g_file_open_tmp("ufo-gdb-XXXXXX", &script, error) : -1;
    if (descriptor < 0)
        return GIVEN_UP;
    close(descriptor);
    if (trace->was_stopped)
        say("the recorded run was stopped after %.1f s; to stop this one, press Ctrl-C and type: "
            "signal SIGTERM",
            trace->seconds);
    g_auto(GStrv) environment = debugger_environment(trace, runtime, launch->input_file);
    g_auto(GStrv) command = g_strdupv(launch->program ? launch->command : process->command);
    g_free(command[0]);
    command[0] = g_strdup(process->program);
    char *follow = process->flags & PROCESS_FORKED ? "set follow-fork-mode child"
                                                   : "set follow-fork-mode parent";
    *launch = (struct launch){
        .command = command,
        .wrapper = (char *[]){gdb, "-q", "-ex", follow, "-x", script, "--args", NULL},
        .working_folder = process->folder,
        .environment = environment,
        .streams = STREAMS_DEBUGGER,
        .options = launch->options | RUN_DEBUGGER};
    struct plan plan = file->plan;
    plan.process = key_of_program(plan.process);
    enum replay_result result = g_file_set_contents(script, GDB_SCRIPT, -1, error)
                                    ? run_once(launch, &plan, file, false, error)
                                    : GIVEN_UP;
    unlink(script);
    return result;
}

// Unlike a re-run, a replay is watched, so only a server needs a limit.
static struct launch launch_for(const struct trace *trace, const struct prove_options *options,
                                const struct plan *plan, const char *input) {
    struct launch launch = run_launch(trace, options, plan, input);
    launch.streams = STREAMS_REPLAY;
    if (options->duration || !trace->was_stopped)
        launch.seconds = options->duration;
    launch.stops_gently = true;
    return launch;
}

// Returns whether there is another try to make, and leaves its plan in *plan.
static bool revise(struct plan *plan, const struct plan *stored, enum replay_result result,
                   unsigned tries, double seconds) {
    bool is_quick = seconds < SECONDS_FOR_MORE_TRIES;
    unsigned allowed = plan->search.seed ? (is_quick ? MOST_TRIES : LEAST_TRIES)
                                         : (is_quick ? TRIES_OF_A_PREDICTION : 0);
    bool loosens = result == NOT_HAPPENED && plan->trap.user;
    uint64_t process = plan->process;
    if (result == PROCESS_MISSED) {
        plan->process = key_of_program(process);
    } else if (loosens) {
        plan_loosen(plan);
    } else if (result == NOT_HAPPENED && tries < allowed) {
        *plan = *stored;
        plan->process = process;
    } else {
        return false;
    }
    say("it did not happen, as the run differed from the recorded one; trying %s",
        loosens ? "a looser schedule" : "again");
    return true;
}

struct replayer {
    const struct trace *trace;
    const struct process *process;
    const struct replay_file *file;
    const struct prove_options *options;
    bool in_debugger;
};

// `alone` is NULL for the whole command.
static enum replay_result try_plans(const struct replayer *replayer,
                                    const struct replay_alone *alone, GError **error) {
    const struct trace *trace = replayer->trace;
    const struct prove_options *options = replayer->options;
    g_autofree char *relative = g_build_filename(trace->path, INPUT_FILE, NULL);
    g_autofree char *input = g_canonicalize_filename(relative, NULL);
    struct plan plan = replayer->file->plan;
    enum replay_result result;
    unsigned tries = 0;
    g_autoptr(GTimer) timer = g_timer_new();
    do {
        if (options->reset && !launch_shell(options->reset, trace->folder, error))
            return GIVEN_UP;
        struct launch launch = launch_for(trace, options, &plan, input);
        g_autoptr(GArray) programs = run_programs(trace, &plan);
        launch.programs = programs;
        if (alone) {
            launch.program = alone->program;
            launch.command = alone->command;
            launch.working_folder = alone->folder;
        }
        if (replayer->in_debugger)
            return debug(trace, replayer->process, &launch, replayer->file, error);
        result = run_once(&launch, &plan, replayer->file, options->verbose, error);
    } while (revise(&plan, &replayer->file->plan, result, ++tries, g_timer_elapsed(timer, NULL)));
    return result;
}

bool replay(const struct trace *trace, const struct replay_file *file,
            const struct replay_alone *alone, const struct prove_options *options, bool in_debugger,
            bool *has_happened, GError **error) {
    const struct process *process = process_of(trace, file);
    *has_happened = false;
    if (process && !is_same_build(trace, process, error))
        return false;
    if (in_debugger && (!process || !process->command[0]))
        return fail(error, "the trace does not say how the finding's process was started") ||
               remedy(error, "Replay without --gdb.");
    const struct replayer replayer = {trace, process, file, options, in_debugger};
    bool can_run_alone =
        alone->command && *alone->command && g_file_test(alone->folder, G_FILE_TEST_IS_DIR);
    enum replay_result result = try_plans(&replayer, can_run_alone ? alone : NULL, error);
    if (can_run_alone && !in_debugger && result != HAPPENED && result != GIVEN_UP) {
        say("it did not happen; the test may need what its driver gives it, so that runs too");
        result = try_plans(&replayer, NULL, error);
    }
    *has_happened = result == HAPPENED;
    return !*error;
}
