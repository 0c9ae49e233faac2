// Finds the ufo that this process runs under, and reads what it asks for.
#ifndef UFO_RUNTIME_SETTINGS_H
#define UFO_RUNTIME_SETTINGS_H

#include "trace/plan.h"
#include "trace/spool.h"

struct run_settings {
    char folder[SPOOL_PATH_SIZE];
    struct {
        struct spool_settings head;
        struct plan plan; // all zero unless the run is steered
    } file;
};

extern struct run_settings settings;

// False if the process is not under ufo.
bool settings_load(void);

#endif
