// The trace buffer: the shared file through which this process hands its events to ufo, as laid out
// in trace/buffer.h. No descriptor stays open, because the program may close them all. A file
// that the process may not open is asked of ufo.
#ifndef UFO_RUNTIME_BUFFER_H
#define UFO_RUNTIME_BUFFER_H

#include "runtime/core/process.h"

enum {
    SEGMENT_CHUNKS = 8,   // the file grows, and is mapped, by this many chunks at a time
    BACKLOG_CHUNKS = 512, // with fewer full ones, no thread waits for ufo
};

// Any kind of fork wipes this, so that a child never writes to its parent's buffer.
struct trace_buffer {
    struct buffer_header *header; // NULL while there is no file
    bool may_open;
    spin_lock lock;
    _Atomic uint32_t ignored_backlog; // the full chunks when a wait for ufo was last given up
    char stem[BUFFER_PATH_SIZE];
    char *segments[BUFFER_MAX_CHUNKS / SEGMENT_CHUNKS];
};

extern struct trace_buffer *buffer;

// Both allow one call of buffer_create(): at start-up, and in a forked child.
void buffer_start(void);
void buffer_after_fork(void);

// Makes the file, with these process_flag bits. False if that is not allowed now, or if it failed,
// which prints a warning. ufo ignores the file until the caller sets the header's magic number.
bool buffer_create(uint32_t flags);

// An OPEN chunk and its number; NULL if the file cannot grow.
struct buffer_chunk *buffer_take_chunk(uint32_t *index);

// Sleeps while ufo is far behind with the full chunks. Many busy threads leave it so little of the
// processor that they would fill the largest file. The caller must hold none of the runtime's
// locks.
void buffer_await_drain(void);

// Writes a module's record at an offset in the modules file.
void buffer_write_module(uint64_t offset, const struct buffer_module *module, const char *path);

// Set process_flag bits, or add 1 to a counter, in the header. Any thread may call them.
void buffer_flag(uint32_t flags);
void buffer_count(enum counter counter);

// Ends recording for good, with PROCESS_LOST and these further flags. Events from `time` on are
// incomplete. The program goes on.
void buffer_cut(uint32_t time, uint32_t flags);

#endif
