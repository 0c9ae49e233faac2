#include "trace/pid.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Fields of /proc/PID/stat, counted from the one after the name.
enum { FIELD_STATE, FIELD_PARENT, FIELD_THREADS = 17 };

static const char *field(const char *name_end, int index) {
    const char *at = name_end + 1;
    while (at && index-- > 0)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

bool pid_status(int pid, int *parent) {
    char path[32], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = file >= 0 && read(file, line, sizeof line - 1) > 0;
    if (file >= 0)
        close(file);
    const char *name_end = strrchr(line, ')');
    *parent = 0;
    // Descriptors may have run short, or /proc may hide other users' processes.
    if (!was_read || !name_end)
        return kill(pid, 0) == 0 || errno == EPERM;
    *parent = (int)strtol(field(name_end, FIELD_PARENT), NULL, 10);
    // A process whose main thread alone has ended shows as a zombie too.
    return !strchr("ZX", *field(name_end, FIELD_STATE)) ||
           strtol(field(name_end, FIELD_THREADS), NULL, 10) > 1;
}
