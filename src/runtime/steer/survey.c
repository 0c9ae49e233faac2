#include "runtime/steer/survey.h"

#include "runtime/clock/clock.h"
#include "runtime/steer/activity.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <unistd.h>

enum { OPEN_TASKS = 128 };

// What /proc/self/task/ID/syscall says: "running", or "NUMBER ARGUMENT..." for one that sleeps.
struct task_state {
    enum { TASK_RUNNING, TASK_IN_CALL, TASK_ENDED } state;
    uint64_t number, arguments[4];
};

// Opening such a file takes several times as long as reading it.
static struct open_task { int id, file; } open_tasks[OPEN_TASKS];
static int task_folder;

void survey_start(void) {
    task_folder = sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    for (int i = 0; i < OPEN_TASKS; i++)
        open_tasks[i] = (struct open_task){0, -1};
}

static long read_task_file(int id, char *text, size_t size) {
    struct open_task *task = &open_tasks[id % OPEN_TASKS];
    long length = task->id == id ? SYS(pread64, task->file, text, size, 0) : -1;
    if (length > 0)
        return length;
    char path[32] = "";
    text_append_number(path, sizeof path, id);
    text_append(path, sizeof path, "/syscall");
    SYS(close, task->file);
    *task = (struct open_task){id, (int)SYS(openat, task_folder, path, O_RDONLY | O_CLOEXEC)};
    return SYS(pread64, task->file, text, size, 0);
}

static struct task_state read_task(int id) {
    char text[256];
    long length = read_task_file(id, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    if (text[0] < '0' || text[0] > '9')
        return (struct task_state){.state = text_starts_with(text, "-1 0x0 0x0") ? TASK_ENDED
                                                                                 : TASK_RUNNING};
    const char *at = text;
    struct task_state task = {TASK_IN_CALL, .number = text_number(&at)};
    for (int i = 0; i < 4; i++)
        task.arguments[i] = text_number(&at);
    return task;
}

// Whether another process may have the same page.
static bool is_shared(uint64_t address) {
    enum { FILE_OR_SHARED_BIT = 61 };
    uint64_t entry = 0;
    int file = sys_open("/proc/self/pagemap", O_RDONLY);
    if (file >= 0) {
        SYS(pread64, file, &entry, sizeof entry, address / PAGE_BYTES * sizeof entry);
        SYS(close, file);
    }
    return entry >> FILE_OR_SHARED_BIT & 1;
}

static bool is_futex_wait(const struct task_state *task) {
    uint64_t operation = task->arguments[1] & FUTEX_CMD_MASK;
    return task->state == TASK_IN_CALL && task->number == SYS_futex &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

static bool is_waiting_call(uint64_t number) {
    static const uint16_t waits[] = {
        SYS_accept,       SYS_accept4,       SYS_clock_nanosleep, SYS_connect,
        SYS_epoll_pwait,  SYS_epoll_pwait2,  SYS_epoll_wait,      SYS_fcntl,
        SYS_flock,        SYS_io_getevents,  SYS_io_uring_enter,  SYS_mq_timedreceive,
        SYS_mq_timedsend, SYS_msgrcv,        SYS_msgsnd,          SYS_nanosleep,
        SYS_pause,        SYS_poll,          SYS_ppoll,           SYS_pselect6,
        SYS_read,         SYS_readv,         SYS_recvfrom,        SYS_recvmmsg,
        SYS_recvmsg,      SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_select,
        SYS_semop,        SYS_semtimedop,    SYS_sendmsg,         SYS_sendto,
        SYS_wait4,        SYS_waitid,        SYS_restart_syscall};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        if (waits[i] == number)
            return true;
    return false;
}

static void note_deadline(struct survey *survey, uint64_t deadline) {
    survey->can_run |= deadline <= clock_now();
    survey->deadline = deadline < survey->deadline ? deadline : survey->deadline;
}

// A futex wait with no time-out, in the process's own memory, is sure to need another thread.
static void classify_futex(struct survey *survey, const struct task_state *task,
                           const struct thread *thread) {
    bool is_timed = task->arguments[3];
    uint64_t deadline = thread ? clock_deadline_of(thread) : 0;
    survey->awaits_world |=
        (!(task->arguments[1] & FUTEX_PRIVATE_FLAG) && is_shared(task->arguments[0])) ||
        (is_timed && !(deadline && is_futex_wait(task) && clock_can_shorten(thread)));
    if (is_timed && deadline)
        note_deadline(survey, deadline);
}

// `thread` is NULL for one that the runtime does not know. A thread that sleeps in any other kind
// of call, such as fsync, is getting work done.
static void classify(struct survey *survey, int id, const struct thread *thread) {
    if (thread && thread->is_held) {
        survey->has_threads = true;
        return;
    }
    struct task_state task = read_task(id);
    uint64_t deadline = thread ? clock_deadline_of(thread) : 0;
    survey->has_threads |= task.state != TASK_ENDED;
    if (task.state == TASK_RUNNING) {
        *(thread && activity_is_spinning(thread) ? &survey->spins : &survey->can_run) = true;
    } else if (task.state == TASK_IN_CALL && task.number == SYS_nanosleep && thread &&
               thread->busy) {
        survey->can_run = true; // the runtime itself waits, for ufo or for one of its own locks
    } else if (task.state == TASK_IN_CALL && task.number == SYS_futex) {
        classify_futex(survey, &task, thread);
    } else if (task.state == TASK_IN_CALL) {
        bool is_own = thread && activity(thread)->awaits_own;
        survey->awaits_own |= is_own;
        if (deadline)
            note_deadline(survey, deadline);
        else if (!is_own)
            *(is_waiting_call(task.number) ? &survey->awaits_world : &survey->can_run) = true;
    }
}

static const struct thread *thread_with(int id) {
    const struct thread *thread = thread_records();
    while (thread && thread->system_id != id)
        thread = thread->next_record;
    return thread;
}

struct survey survey_threads(void) {
    struct survey survey = {.can_run = SYS(lseek, task_folder, 0, SEEK_SET) != 0,
                            .deadline = NEVER};
    int own = (int)SYS(gettid, 0);
    _Alignas(struct dirent64) char entries[2048];
    for (long size;
         !survey.can_run && (size = SYS(getdents64, task_folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size && !survey.can_run;) {
            const struct dirent64 *entry = (const void *)&entries[at];
            at += entry->d_reclen;
            const char *name = entry->d_name;
            int id = (int)text_number(&name);
            if (id && id != own)
                classify(&survey, id, thread_with(id));
        }
    return survey;
}

// glibc takes a waking that nobody meant in its stride: it looks at its word, and waits again.
bool survey_wake_stale(void) {
    bool any = false;
    for (const struct thread *thread = thread_records(); thread; thread = thread->next_record) {
        if (!thread->system_id || !clock_needs_waking(thread))
            continue;
        struct task_state task = read_task(thread->system_id);
        any |= task.state == TASK_RUNNING;
        if (!is_futex_wait(&task) || !task.arguments[3])
            continue;
        any = true;
        clock_was_woken(thread);
        SYS(futex, task.arguments[0], FUTEX_WAKE | (task.arguments[1] & FUTEX_PRIVATE_FLAG),
            INT_MAX);
    }
    return any;
}
