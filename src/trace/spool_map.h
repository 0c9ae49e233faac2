// ufo's side of one process's spool. The process can write anything there, so nothing is trusted.
#ifndef UFO_TRACE_SPOOL_MAP_H
#define UFO_TRACE_SPOOL_MAP_H

#include "trace/spool.h"

#include <glib.h>

struct spool_map {
    char *stem;                  // its files' path without a suffix
    struct spool_header *header; // NULL until the process has filled it in
    uint32_t chunks;             // how many are mapped
};

struct chunk_place {
    uint32_t index;
    uint32_t first_time;
    uint32_t sequence;
};

// The keys of the files with a suffix in a spool folder, in order of pid.
GPtrArray *spool_keys(const char *folder, const char *suffix);
int spool_key_compare(const void *left, const void *right);
int spool_key_pid(const char *key);

// Maps what has appeared since the last call. False if some of it cannot be reached.
bool spool_map_update(struct spool_map *map, bool writable);
void spool_map_clear(struct spool_map *map);

// Unmaps the spool, and tells whether some process still has it mapped. False where the file system
// cannot tell.
bool spool_map_in_use(struct spool_map *map);

struct spool_chunk *spool_chunk_at(const struct spool_map *map, uint32_t index);
uint32_t spool_chunk_count(const struct spool_chunk *chunk);

// The struct chunk_place of each FULL chunk, and of each OPEN one if asked, oldest first.
GArray *spool_pending(const struct spool_map *map, bool open_too);

#endif
