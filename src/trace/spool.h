// The files through which a running process hands its events to ufo. Needs no library.
//
// Each instrumented process creates KEY.spool and KEY.modules in the folder that SPOOL_VARIABLE
// names, where KEY is "PID-N" with the first free N. Both sides map the spool, so whatever was
// logged survives a crash. A chunk goes round FREE, OPEN (a thread appends), FULL (ufo takes it).
// The process never waits for ufo: with no chunk free it grows the file, and if that fails it
// stops recording and sets SPOOL_LOST.
#ifndef UFO_TRACE_SPOOL_H
#define UFO_TRACE_SPOOL_H

#include "trace/event.h"

#include <stdatomic.h>

#define SPOOL_VARIABLE "UFO_SPOOL"
#define SPOOL_SUFFIX ".spool"
#define SPOOL_MODULES_SUFFIX ".modules"
// A struct spool_settings in the same folder, there for as long as the run lasts.
#define SPOOL_SETTINGS_FILE "settings"

enum {
    // ufo keeps the spool folder open on this descriptor, where a descendant that has lost its
    // environment finds it through /proc.
    SPOOL_DESCRIPTOR = 61,
    SPOOL_MAGIC = 0x316f6675,
    SPOOL_HEADER_SIZE = 1 << 16,
    SPOOL_CHUNK_SIZE = 1 << 16, // chunk N lies at SPOOL_HEADER_SIZE + N * SPOOL_CHUNK_SIZE
    SPOOL_MAX_CHUNKS = 1 << 15,
    SPOOL_CHUNK_EVENTS = SPOOL_CHUNK_SIZE / sizeof(struct event) - 1,
    SPOOL_PATH_SIZE = 4096,
    SPOOL_COMMAND_SIZE = 16384,
};

enum spool_option {
    SPOOL_EXACT = 1,      // log every access
    SPOOL_RERUN = 2,      // stop a steered process at its first fault, crash or deadlock
    SPOOL_DEBUGGER = 4,   // at a fault, call ufo_fault_breakpoint() and go on
    SPOOL_REUSE_HEAP = 8, // keep the program's own allocator
};

// A plan (trace/plan.h) follows these in the file, if the run is steered.
struct spool_settings {
    uint32_t magic;
    uint32_t options;
};

enum spool_flag {
    SPOOL_LOST = 1,           // recording stopped early; `cut` says when
    SPOOL_HEAP_HIDDEN = 2,    // malloc or new does not reach the runtime
    SPOOL_THREADS_HIDDEN = 4, // pthread_create does not reach the runtime
    SPOOL_FAULTED = 8,        // a FAULT is in the log
    SPOOL_INCIDENT = 16,      // a CRASH or STUCK is in the log
    SPOOL_STEERED = 32,       // the plan was for this process
    SPOOL_FORKED = 64,        // it began as a fork of a recorded process
    SPOOL_NO_MEMORY = 128,    // with SPOOL_LOST: address space ran short, not the disk
};

enum spool_counter {
#define COUNTER(name, key, meaning) COUNTER_##name,
#include "trace/counters.def"
#undef COUNTER
    SPOOL_COUNTERS,
    SPOOL_MAX_COUNTERS = 32
};

enum chunk_state { CHUNK_FREE, CHUNK_OPEN, CHUNK_FULL };

struct spool_header {
    _Atomic uint32_t magic; // set last, when the rest can be read
    uint32_t pid;
    uint32_t parent_pid;
    _Atomic uint32_t flags;
    _Atomic uint32_t stop;   // ufo sets it to end recording; the process then sets SPOOL_LOST
    _Atomic uint32_t cut;    // if not 0, events from this time on are incomplete
    _Atomic uint32_t chunks; // how many the file holds
    uint32_t command_size;
    uint64_t key; // of the program and its arguments: the same in every run
    _Atomic uint64_t counters[SPOOL_MAX_COUNTERS];
    char program[SPOOL_PATH_SIZE];
    char folder[SPOOL_PATH_SIZE];
    char command[SPOOL_COMMAND_SIZE]; // each argument ends with a NUL
    _Atomic uint8_t states[SPOOL_MAX_CHUNKS];
};

// One thread's events, with times that never decrease. A step may go on in its next chunk.
struct spool_chunk {
    uint32_t thread;
    uint32_t sequence; // among the thread's chunks, from 0
    _Atomic uint32_t count;
    struct event events[SPOOL_CHUNK_EVENTS];
};

enum module_flag {
    MODULE_INSTRUMENTED = 1,
    MODULE_RUNTIME = 2, // ufo's own
    MODULE_SYSTEM = 4,  // uninstrumented, but covered by interceptors: libc, libstdc++ and so on
};

// The Nth record of KEY.modules describes module N, from 1. The path follows it, with no NUL.
struct spool_module {
    uint32_t flags;
    uint32_t path_size;
    uint32_t build_id_size;
    uint8_t build_id[36];
};

_Static_assert(sizeof(struct spool_header) <= SPOOL_HEADER_SIZE, "the header overlaps chunk 0");
_Static_assert(sizeof(struct spool_chunk) <= SPOOL_CHUNK_SIZE, "chunks overlap");

#endif
