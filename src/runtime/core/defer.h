// A signal handler that interrupted the runtime could not be recorded, and could leave a lock held
// by jumping out. So its signal is sent again, and stays blocked until the runtime is done.
#ifndef UFO_RUNTIME_DEFER_H
#define UFO_RUNTIME_DEFER_H

#include <signal.h>
#include <stdbool.h>

// Takes a handler's arguments. False if the handler is to run now.
bool defer_signal(int number, siginfo_t *details, void *machine);

#endif
