// Builds the real compiler's command line: the user's words, unchanged, between ufo's own.
#ifndef UFO_COMPILER_COMMAND_H
#define UFO_COMPILER_COMMAND_H

#include "compiler/invocation.h"

// A new vector that starts with the words of `compiler`. NULL on failure.
char **command_build(char **compiler, char **arguments, const struct invocation *invocation,
                     GError **error);

#endif
