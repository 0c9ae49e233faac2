// This process's side of trace/spool.h. No descriptor stays open, as the program may close them
// all.
#ifndef UFO_RUNTIME_SPOOL_H
#define UFO_RUNTIME_SPOOL_H

#include "runtime/core/sys.h"
#include "trace/spool.h"

enum { SEGMENT_CHUNKS = 8 };

// Wiped by any kind of fork, so that a child never writes to its parent's spool.
struct spool {
    struct spool_header *header; // NULL while there is none
    bool may_open;
    spin_lock lock;
    char stem[SPOOL_PATH_SIZE];
    char *segments[SPOOL_MAX_CHUNKS / SEGMENT_CHUNKS];
};

extern struct spool *spool;

// Makes the first spool, with these spool_flag bits. If it cannot, warns and returns false.
bool spool_start(uint32_t flags);
void spool_allow_reopening(void);
// Makes sure that a forked child has a spool.
void spool_open(uint32_t flags);

// An OPEN chunk and its number; NULL if the file cannot grow.
struct spool_chunk *spool_take_chunk(uint32_t *index);

// Writes module records at an offset in the modules file.
void spool_write_module(uint64_t offset, const struct spool_module *module, const char *path);

#endif
