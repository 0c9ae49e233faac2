#include "prove/replay.h"

#include "base/error.h"
#include "prove/recipe.h"
#include "prove/run.h"
#include "symbols/symbols.h"
#include "trace/folder.h"

#include <unistd.h>

// Paths reach the wrapper through the environment, so that gdb and the shell never parse them. At a
// fault, gdb finds the program's own frame. If a hook stands in for the access, it returns there.
static const char GDB_SCRIPT[] =
    "set breakpoint pending on\n"
    "set print thread-events off\n"
    "set exec-wrapper sh -c 'LD_PRELOAD=$UFO_PRELOAD exec \"$@\" <\"$UFO_INPUT\"' sh\n"
    "break ufo_fault_breakpoint\n"
    "run\n"
    "if $_isvoid($_exitcode)\n"
    "  set language c\n"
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
    "  set language auto\n"
    "end\n";

static const struct process *process_of(const struct trace *trace, const struct recipe *recipe) {
    const struct process *found = NULL;
    for (unsigned i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];
        if (process->key == recipe->process && (!found || found->threads < 2))
            found = process;
    }
    return found;
}

static bool is_same_build(const struct process *process, GError **error) {
    for (unsigned i = 0; i < process->modules->len; i++) {
        const struct module *module = &g_array_index(process->modules, struct module, i);
        if (!(module->flags & MODULE_INSTRUMENTED))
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
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **word = launch->command; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(line, " %s", quoted);
    }
    say("running, in %s:%s", launch->working_folder, line->str);
}

static bool run_once(struct launch *launch, const struct plan *plan, const struct recipe *recipe,
                     bool *has_happened, GError **error) {
    g_autofree char *folder = g_dir_make_tmp("ufo-replay-XXXXXX", error);
    if (!folder)
        return remedy(error, "Set TMPDIR to a folder that can be written.");
    launch->trace_folder = folder;
    announce(launch);
    struct run *run = run_perform(launch, plan, NULL, error);
    for (struct walk walk = {0}; run && run_next_prediction(run, &walk);)
        *has_happened |= recipe_is_met_by(recipe, walk.evidence.prediction);
    bool may_go_on = run && !run->result.interrupted;
    g_clear_pointer(&run, run_free);
    folder_remove(folder);
    return may_go_on;
}

static char **debugger_environment(const struct trace *trace, const char *runtime,
                                   const char *input) {
    char **environment = g_strdupv(trace->environment);
    environment = g_environ_setenv(environment, "UFO_PRELOAD", runtime, TRUE);
    return g_environ_setenv(environment, "UFO_INPUT",
                            g_file_test(input, G_FILE_TEST_EXISTS) ? input : "/dev/null", TRUE);
}

static void debug(const struct trace *trace, const struct process *process, struct launch *launch,
                  const struct recipe *recipe, bool *has_happened, GError **error) {
    g_autofree char *gdb = g_find_program_in_path("gdb"), *script = NULL;
    if (!gdb) {
        fail(error, "gdb is not on PATH");
        remedy(error, "Install it, or replay without --gdb.");
        return;
    }
    const char *runtime = launch_runtime(error);
    int file = runtime ? g_file_open_tmp("ufo-gdb-XXXXXX", &script, error) : -1;
    if (file < 0)
        return;
    close(file);
    g_auto(GStrv) environment = debugger_environment(trace, runtime, launch->input_file);
    g_auto(GStrv) command = g_strdupv(process->command);
    g_free(command[0]);
    command[0] = g_strdup(process->program);
    char *follow = process->flags & SPOOL_FORKED ? "set follow-fork-mode child"
                                                 : "set follow-fork-mode parent";
    *launch = (struct launch){
        .command = command,
        .wrapper = (char *[]){gdb, "-q", "-ex", follow, "-x", script, "--args", NULL},
        .working_folder = process->folder,
        .environment = environment,
        .streams = STREAMS_DEBUGGER,
        .options = launch->options | SPOOL_DEBUGGER};
    if (g_file_set_contents(script, GDB_SCRIPT, -1, error))
        run_once(launch, &recipe->plan, recipe, has_happened, error);
    unlink(script);
}

bool replay(const struct trace *trace, const struct recipe *recipe,
            const struct prove_options *options, bool in_debugger, bool *has_happened,
            GError **error) {
    const struct process *process = process_of(trace, recipe);
    *has_happened = false;
    if (process && !is_same_build(process, error))
        return false;
    if (in_debugger && (!process || !process->command[0]))
        return fail(error, "the trace does not say how the finding's process was started") ||
               remedy(error, "Replay without --gdb.");
    g_autofree char *relative = g_build_filename(trace->path, INPUT_FILE, NULL);
    g_autofree char *input = g_canonicalize_filename(relative, NULL);
    struct plan plan = recipe->plan;
    struct launch launch = run_launch(trace, options, &plan, input);
    launch.streams = STREAMS_REPLAY;
    launch.seconds = options->duration;
    for (bool is_last = false; !*has_happened;) {
        if (options->reset && !launch_shell(options->reset, trace->folder, error))
            return false;
        if (in_debugger)
            debug(trace, process, &launch, recipe, has_happened, error);
        if (in_debugger || !run_once(&launch, &plan, recipe, has_happened, error) || is_last ||
            !plan.trap.user)
            break;
        plan_loosen(&plan);
        plan.process = launch.targets = 0;
        is_last = true;
    }
    return !*error;
}
