// Reads and checks the value of an option.
#ifndef UFO_CLI_VALUES_H
#define UFO_CLI_VALUES_H

#include "cli/options.h"

// Stores into `field`, which has the option's type. NAMES are added to those already there.
bool value_parse(const struct option_row *option, const char *text, void *field, GError **error);

#endif
