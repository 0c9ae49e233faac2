// What /proc says about a process.
#ifndef UFO_TRACE_PID_H
#define UFO_TRACE_PID_H

#include <stdbool.h>

// Whether any of its threads still runs. If so, sets *parent.
bool pid_status(int pid, int *parent);

static inline bool pid_is_running(int pid) {
    int parent;
    return pid_status(pid, &parent);
}

#endif
