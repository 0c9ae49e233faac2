// A part holds one process: its chunks of events, each after the contexts and sites that first
// appear in it, and last a description of the process. Private to src/trace.
#ifndef UFO_TRACE_PART_H
#define UFO_TRACE_PART_H

#include "trace/spool_map.h"
#include "trace/store.h"

// pid, parent, key, flags, cut, chunks, program, folder, command, counters, and for each module
// its path, build id and flags.
#define PROCESS_TYPE "(uutuuuayayaayata(ayayu))"

enum { RECENT_SITES = 8192 };

struct part_writer {
    GByteArray *output; // what has yet to be written
    GHashTable *contexts;
    GHashTable *sites;
    site_id recent[RECENT_SITES]; // spares most look-ups in `sites`
    uint32_t chunks;              // how many had events
    uint32_t cut;                 // if not 0, events are missing from this time on
};

void part_writer_init(struct part_writer *writer);
void part_writer_clear(struct part_writer *writer);
void part_cut(struct part_writer *writer, uint32_t time);
// Leaves out events from the cut on, but never a context: an earlier event may need it.
void part_add_chunk(struct part_writer *writer, const struct spool_chunk *chunk);
// Ends the part. A spool that has no header gives a process whose events were all lost.
void part_add_process(struct part_writer *writer, const struct spool_map *spool);

// Adds a process to the trace from a complete part.
bool part_load(struct trace *trace, const char *path, GError **error);
// The same from the spool and the unfinished part, if any, that a recording left behind.
bool part_recover(struct trace *trace, const char *folder, const char *key, GError **error);

#endif
