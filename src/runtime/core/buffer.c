#include "runtime/core/buffer.h"

#include "runtime/core/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

enum { SEGMENT_SIZE = SEGMENT_CHUNKS * BUFFER_CHUNK_SIZE, MAX_KEYS = 1 << 16 };

static struct trace_buffer no_buffer;
struct trace_buffer *buffer = &no_buffer;

// In a forked child that has no buffer of its own, this is an ancestor's, which is still mapped.
static struct buffer_header *latest_header;

static int open_by_path(const char *suffix, int flags) {
    char path[BUFFER_PATH_SIZE] = "";
    text_append(path, sizeof path, buffer->stem);
    text_append(path, sizeof path, suffix);
    return buffer->stem[0] ? sys_open(path, flags) : -EACCES;
}

// The process may have given up the right to open files since it started.
static int open_file(const char *suffix, int flags, enum broker_request request) {
    int file = open_by_path(suffix, flags);
    return file >= 0 || file == -ENOSPC ? file : broker_ask(settings.broker, request);
}

// The process_flag bit, if there is one, for the cause of a failure to open or map a file.
static uint32_t flag_for(long failure) {
    if (failure == -ENOSPC || failure == -EDQUOT || failure == -EFBIG || failure == -EIO)
        return 0;
    return failure == -ENOMEM ? PROCESS_NO_MEMORY : PROCESS_DENIED;
}

// Returns an address, or -errno, as `file` may be too. The blocks are allocated first: on a full
// disk, a store to a hole would raise SIGBUS.
static long map_file(int file, uint64_t offset, size_t size) {
    if (file < 0)
        return file;
    // Past `ulimit -f`, the kernel would end the program with SIGXFSZ.
    long result;
    do
        result = offset + size <= sys_limit(RLIMIT_FSIZE) ? SYS(fallocate, file, 0, offset, size)
                                                          : -EFBIG;
    while (result == -EINTR);
    if (result == -EOPNOTSUPP)
        result = SYS(ftruncate, file, offset + size);
    if (result == 0)
        result = SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    SYS(close, file);
    return result;
}

static int create_file(void) {
    int file = settings.folder[0] ? -EEXIST : -EACCES;
    for (unsigned key = 0; file == -EEXIST && key < MAX_KEYS; key++) {
        buffer->stem[0] = '\0';
        text_append(buffer->stem, sizeof buffer->stem, settings.folder);
        text_append(buffer->stem, sizeof buffer->stem, "/");
        text_append_number(buffer->stem, sizeof buffer->stem, SYS(getpid, 0));
        text_append(buffer->stem, sizeof buffer->stem, "-");
        text_append_number(buffer->stem, sizeof buffer->stem, key);
        file = open_by_path(BUFFER_SUFFIX, O_RDWR | O_CREAT | O_EXCL);
    }
    if (file >= 0 || file == -ENOSPC)
        return file;
    buffer->stem[0] = '\0';
    return broker_ask(settings.broker, BROKER_NEW_BUFFER);
}

static void describe_process(struct buffer_header *header) {
    header->pid = (uint32_t)SYS(getpid, 0);
    header->parent_pid = (uint32_t)SYS(getppid, 0);
    SYS(readlinkat, 0, "/proc/self/exe", header->program, sizeof header->program - 1);
    if (!header->program[0] && latest_header) // a chroot may have no /proc
        text_append(header->program, sizeof header->program, latest_header->program);
    SYS(getcwd, header->folder, sizeof header->folder - 1);
    header->command_size =
        sys_read_file("/proc/self/cmdline", header->command, sizeof header->command);
    if (header->command_size)
        header->command[header->command_size - 1] = '\0';
    if (!process.key) {
        // The first argument is left out, since a debugger makes it absolute.
        size_t first = header->command_size ? text_length(header->command) : 0;
        uint64_t program = hash_bytes(0, header->program, text_length(header->program));
        uint64_t whole = hash_bytes(program, header->command + first, header->command_size - first);
        process.key = key_of_program(program) | (uint32_t)whole | 1;
    }
    header->key = process.key;
}

bool buffer_create(uint32_t flags) {
    if (!buffer->may_open)
        return false;
    buffer->may_open = false;
    long mapped = map_file(create_file(), 0, BUFFER_HEADER_SIZE);
    if (sys_failed(mapped)) {
        if (latest_header)
            latest_header->flags |= PROCESS_CHILD_LOST | flag_for(mapped);
        sys_warn("this process cannot write to the trace folder, and runs unrecorded");
        return false;
    }
    struct buffer_header *header = (struct buffer_header *)mapped;
    describe_process(header);
    header->flags = flags;
    buffer->header = latest_header = header;
    return true;
}

void buffer_after_fork(void) {
    buffer->header = NULL;
    buffer->may_open = true;
}

void buffer_start(void) {
    size_t size = align_up(sizeof *buffer, PAGE_BYTES);
    struct trace_buffer *wiped = sys_reserve(size, 0);
    if (wiped) {
        SYS(madvise, wiped, size, MADV_WIPEONFORK);
        buffer = wiped;
    }
    buffer->may_open = true;
}

static bool grow(uint32_t seen) {
    struct buffer_header *header = buffer->header;
    spin_acquire(&buffer->lock);
    if (header->chunks == seen && seen < BUFFER_MAX_CHUNKS) {
        long segment =
            map_file(open_file(BUFFER_SUFFIX, O_RDWR, BROKER_BUFFER),
                     BUFFER_HEADER_SIZE + (uint64_t)seen * BUFFER_CHUNK_SIZE, SEGMENT_SIZE);
        if (sys_failed(segment)) {
            header->flags |= flag_for(segment);
        } else {
            buffer->segments[seen / SEGMENT_CHUNKS] = (char *)segment;
            header->chunks += SEGMENT_CHUNKS;
        }
    }
    spin_release(&buffer->lock);
    return header->chunks > seen;
}

struct buffer_chunk *buffer_take_chunk(uint32_t *index) {
    struct buffer_header *header = buffer->header;
    for (uint32_t i = 0;; i++) {
        if (i == header->chunks && !grow(i))
            return NULL;
        uint8_t expected = CHUNK_FREE;
        if (atomic_load_explicit(&header->states[i], RELAXED) == CHUNK_FREE &&
            atomic_compare_exchange_strong(&header->states[i], &expected, CHUNK_OPEN)) {
            *index = i;
            return (void *)(buffer->segments[i / SEGMENT_CHUNKS] +
                            (size_t)(i % SEGMENT_CHUNKS) * BUFFER_CHUNK_SIZE);
        }
    }
}

static uint32_t count_full(const struct buffer_header *header) {
    uint32_t full = 0;
    for (uint32_t i = 0, chunks = header->chunks; i < chunks; i++)
        full += atomic_load_explicit(&header->states[i], RELAXED) == CHUNK_FULL;
    return full;
}

// ufo may have been killed. So after a second with no change, the backlog is left to double.
void buffer_await_drain(void) {
    enum { PATIENCE = 1000000, NAP_PER_CHUNK = 10 }; // in microseconds
    const struct buffer_header *header = buffer->header;
    for (uint32_t before = 0, idle = 0; header && !header->stop;) {
        uint32_t full = count_full(header);
        if (full < larger(BACKLOG_CHUNKS, 2 * buffer->ignored_backlog))
            return;
        idle = full == before ? idle + full * NAP_PER_CHUNK : 0;
        if (idle >= PATIENCE) {
            buffer->ignored_backlog = full;
            return;
        }
        before = full;
        sys_sleep(full * NAP_PER_CHUNK);
    }
}

void buffer_write_module(uint64_t offset, const struct buffer_module *module, const char *path) {
    if (!buffer->header || offset + sizeof *module + module->path_size > sys_limit(RLIMIT_FSIZE))
        return;
    int file = open_file(BUFFER_MODULES_SUFFIX, O_WRONLY | O_CREAT, BROKER_MODULES);
    if (file < 0)
        return;
    SYS(pwrite64, file, module, sizeof *module, offset);
    SYS(pwrite64, file, path, module->path_size, offset + sizeof *module);
    SYS(close, file);
}

void buffer_flag(uint32_t flags) {
    if (buffer->header)
        buffer->header->flags |= flags;
}

void buffer_count(enum counter counter) {
    if (buffer->header)
        buffer->header->counters[counter]++;
}

void buffer_cut(uint32_t time, uint32_t flags) {
    struct buffer_header *header = buffer->header;
    if (!header)
        return;
    uint32_t cut = header->cut;
    while ((!cut || time < cut) && !atomic_compare_exchange_weak(&header->cut, &cut, time))
        continue;
    if (!(header->flags & PROCESS_LOST))
        header->flags |= PROCESS_LOST | flags;
}
