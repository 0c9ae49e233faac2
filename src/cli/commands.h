// Each command is a function in its own file. It returns the exit status; if it sets *error, main
// shows that and exits with EXIT_TROUBLE.
#ifndef UFO_CLI_COMMANDS_H
#define UFO_CLI_COMMANDS_H

#include "cli/options.h"

#define COMMAND(name, word, ...)                                                                   \
    int command_##word(const struct settings *settings, GError **error);
#include "cli/commands.def"
#undef COMMAND

#endif
