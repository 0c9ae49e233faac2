// Finds the memory that a printf or scanf format makes a call touch. Neither call consumes `list`,
// and both stop at a conversion that they do not know.
#ifndef UFO_RUNTIME_FORMAT_H
#define UFO_RUNTIME_FORMAT_H

#include "runtime/intercept/call.h"

#include <stdarg.h>

// Before the call: the format, the strings of %s, and the stores of %n.
void format_prints(const struct call *call, const char *format, va_list list);

// After the call, which returned `assigned`: its stores. With `is_gnu`, %as allocates, as %ms does.
void format_scanned(const struct call *call, const char *format, va_list list, int assigned,
                    bool is_gnu);

#endif
