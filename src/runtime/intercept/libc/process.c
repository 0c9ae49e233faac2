// Ending the process, and starting another that shares its memory for a while.
#include "runtime/intercept/libc/row.h"
#include "runtime/steer/steer.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT(name)                                                                                 \
    EXPORT void name(int status) {                                                                 \
        steer_before_exit();                                                                       \
        REAL(name)(status);                                                                        \
        __builtin_unreachable();                                                                   \
    }

EXIT(_exit)
EXIT(_Exit)
EXIT(quick_exit)

static void reads_list(const struct call *call, char *const *list) {
    size_t count = 0;
    for (; list && list[count]; count++)
        reads_text(call, list[count], SIZE_MAX);
    call_reads(call, list, list ? (count + 1) * sizeof *list : 0);
}

// libc's child calls nothing that is intercepted. The older version would run scripts in a shell.
#define SPAWN(name)                                                                                \
    INTERCEPT_WITH(REAL_VERSION(name, "GLIBC_2.15"), int, name,                                    \
                   (pid_t * child, const char *path, const posix_spawn_file_actions_t *actions,    \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[]),                                                    \
                   (child, path, actions, attributes, arguments, environment),                     \
                   (MAY_READ_TEXT(path), reads_list(&call, arguments),                             \
                    reads_list(&call, environment), call_blocks(&call)),                           \
                   (call_resumes(&call), WHEN(result == 0, MAY_WRITE(child, sizeof *child))))

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

// The child of a vfork runs on its parent's stack, with its thread-local state. So the thread
// passes for one that has ended until the parent resumes.
static __thread struct hot suspended __attribute__((tls_model("initial-exec")));

__attribute__((used)) bool vfork_suspend(void) {
    struct call call = CALL();
    if (!ufo_hot.thread)
        return false;
    settle(&call);
    suspended = ufo_hot;
    ufo_hot = (struct hot){.ended = true};
    return true;
}

__attribute__((used)) pid_t vfork_resume(long result, bool was_suspended) {
    if (result != 0 && was_suspended)
        ufo_hot = suspended;
    if (!sys_failed(result))
        return (pid_t)result;
    errno = (int)-result;
    return -1;
}

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)

// The child overwrites the stack, so what the parent needs afterwards stays in registers.
EXPORT __attribute__((naked)) pid_t vfork(void) {
    __asm__("push %rax\n"
            "call vfork_suspend\n"
            "movzbl %al, %esi\n"
            "pop %rax\n"
            "pop %rdx\n"
            "mov $" NUMBER(SYS_vfork) ", %eax\n"
                                      "syscall\n"
                                      "push %rdx\n"
                                      "mov %rax, %rdi\n"
                                      "jmp vfork_resume");
}
