#include "base/error.h"
#include "cli/commands.h"
#include "cli/help.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int (*const functions[COMMANDS])(const struct settings *, GError **) = {
#define COMMAND(name, word, ...) command_##word,
#include "cli/commands.def"
#undef COMMAND
};

static int show_version(void) {
    puts("ufo " UFO_VERSION);
    return 0;
}

static int perform(enum command_id command, char **words, GError **error) {
    struct settings settings;
    int status = 0;
    if (!settings_parse(&settings, command, words, error))
        status = EXIT_TROUBLE;
    else if (settings.help)
        help_command(command);
    else if (settings.version)
        show_version();
    else
        status = functions[command](&settings, error);
    settings_clear(&settings);
    return status;
}

static int dispatch(char **words, GError **error) {
    if (!*words)
        return fail(error, "no command is given") ||
               remedy(error, HELP_START "\n  For all the commands: ufo --help");
    if (g_str_equal(*words, "--version"))
        return show_version();
    bool asks_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, *words);
    if (asks_help && !words[1]) {
        help_overview();
        return 0;
    }
    char *word = words[asks_help];
    for (enum command_id command = 0; command < COMMANDS; command++)
        if (g_str_equal(word, commands[command].word))
            return perform(command, asks_help ? (char *[]){word, "--help", NULL} : words, error);
    return fail(error, "'%s' is not a command", word) ||
           remedy(error,
                  "To check a program: ufo run -- PROGRAM. For all the commands: ufo --help");
}

// Otherwise a file of the trace could become stdin or stderr. The program finds them closed.
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int count, char **words) {
    g_set_prgname("ufo");
    fill_closed_streams();
    g_autoptr(GError) error = NULL;
    int status = dispatch(words + (count > 0), &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        fail(&error, "cannot write to stdout: %s", g_strerror(errno));
        remedy(&error, "Send the output to a place with room for it.");
    }
    if (!error)
        return status;
    say("%s", error->message);
    return EXIT_TROUBLE;
}
