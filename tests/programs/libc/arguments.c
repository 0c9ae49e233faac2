// Odd arguments that libc or the kernel accept, or refuse without a crash.
#include "compared.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <wchar.h>

enum { PAGE = 4096 };

// The first byte that cannot be read, after a page of letters. Most logging takes a second thread.
static char *edge(void) {
    pthread_join(start(idle, NULL), NULL);
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'a', PAGE);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    return pages + PAGE;
}

static void allocation(void) {
    void *block = malloc(10), *aligned = NULL;
    volatile size_t odd = 48, none = 0;
    SHOW(malloc(SIZE_MAX));
    SHOW(malloc(0) != NULL);
    SHOW(calloc(SIZE_MAX / 2, 4));
    SHOW(realloc(block, SIZE_MAX - 8));
    SHOW(reallocarray(block, SIZE_MAX / 2, 4));
    SHOW(malloc_usable_size(block) >= 10);
    SHOW(malloc_usable_size(NULL));
    SHOW(realloc(block, 0));
    SHOW(realloc(NULL, 0) != NULL);
    SHOW((free(malloc(1 << 20)), 0));
    SHOW(posix_memalign(&aligned, 0, 8));
    SHOW(posix_memalign(&aligned, 24, 8));
    SHOW(posix_memalign(&aligned, 64, SIZE_MAX));
    SHOW(posix_memalign(&aligned, (size_t)1 << 62, 8));
    SHOW(aligned);
    SHOW(posix_memalign(&aligned, 1 << 21, 0) + (uintptr_t)aligned % (1 << 21));
    SHOW((uintptr_t)memalign(odd, 8) % 64);
    SHOW(memalign(none, 8) != NULL);
    SHOW(memalign(SIZE_MAX, 8));
    SHOW((uintptr_t)aligned_alloc(64, odd) % 64);
    SHOW((uintptr_t)valloc(1) % PAGE);
    SHOW(malloc_usable_size(pvalloc(1)) >= PAGE);
    SHOW(pvalloc(SIZE_MAX));
}

static void unterminated_text(void) {
    char *end = edge(), *text = end - 3, to[16] = "", *rest = NULL;
    SHOW(strnlen(text, 3));
    SHOW(strncmp(text, "aaaa", 3));
    SHOW(strncasecmp(text, "AB", 100) < 0);
    SHOW(strncpy(to, text, 3) == to);
    SHOW(strncat(to, text, 3) == to);
    SHOW(strlen(strndup(text, 3)));
    SHOW(memchr(text, 'a', SIZE_MAX) == text);
    SHOW(memccpy(to, text, 'a', 16) == to + 1);
    SHOW(strchr(text, 'a') == text);
    SHOW(snprintf(to, sizeof to, "%.3s%.*s%.0s%s%m", text, 2, text, end, rest));
    SHOW(snprintf(NULL, 0, "%2$.*1$s%3$Lf", 3, text, 1.0L));
    SHOW(strtol("1", &rest, 1) + (rest != NULL));
    SHOW(strsep(&rest, ","));
    SHOW(strncmp(end, rest, 0) + memcmp(end, rest, 0) + strnlen(rest, 0));
    SHOW(fwrite(rest, 0, 5, stdout) + fread(rest, 5, 0, stdin));
}

static void bad_paths(void) {
    char *end = edge(), *wrong[] = {NULL, end, end - 3, (char *)-PAGE};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        SHOW(open(wrong[i], O_RDONLY));
        SHOW(access(wrong[i], F_OK));
        SHOW(stat(wrong[i], &(struct stat){0}));
        SHOW(rename("absent", wrong[i]));
        SHOW(fopen(wrong[i], "r"));
        SHOW(posix_spawn(&(pid_t){0}, wrong[i], NULL, NULL, (char *[]){"", NULL}, NULL));
        SHOW(posix_spawn(&(pid_t){0}, "absent", NULL, NULL, (char *[]){wrong[i], NULL}, NULL));
    }
    SHOW(posix_spawn(&(pid_t){0}, "absent", NULL, NULL, (char *[]){"", NULL}, (char **)end));
}

static void bad_buffers(void) {
    void *wrong[] = {NULL, edge(), (void *)-PAGE, (void *)((uintptr_t)1 << 50)};
    int ends[2], poller = epoll_create1(0);
    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends);
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        void *bad = wrong[i];
        SHOW(write(ends[0], bad, 8));
        SHOW(writev(ends[0], bad, 1));
        SHOW(writev(ends[0], &(struct iovec){bad, 8}, 1));
        SHOW(sendmsg(ends[0], bad, 0));
        SHOW(sendmsg(ends[0], &(struct msghdr){bad, 16, bad, 1}, 0));
        SHOW(sendmmsg(ends[0], bad, 2, 0));
        SHOW(connect(ends[0], (struct sockaddr *)bad, 16));
        SHOW(recvfrom(ends[1], &(char){0}, 1, 0, &(struct sockaddr){0}, bad));
        SHOW(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], bad));
        SHOW(poll(bad, 1, 0));
        SHOW(nanosleep(bad, NULL));
        SHOW(syscall(SYS_futex, bad, FUTEX_WAIT_PRIVATE, 0, NULL));
    }
}

// The kernel looks no further than its table of descriptors, nor at all when a size is absurd.
static void bad_sizes(void) {
    fd_set *readable = (fd_set *)edge() - 1;
    FD_ZERO(readable);
    FD_SET(1, readable);
    SHOW(select(1 << 20, readable, NULL, NULL, NULL));
    SHOW(munmap((char *)(readable + 1) - PAGE, -PAGE));
    SHOW(munmap((char *)(readable + 1) - PAGE, (size_t)1 << 60));
    SHOW(munmap((char *)(readable + 1) - PAGE, 0));

    void *blocks[2];
    for (volatile int i = 0; i < 2; i++)
        blocks[i] = calloc(1, 64);
    free(blocks[1]);
    SHOW(bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)blocks[0], 1000));
}

// The last access before each call is to memory that the call takes away.
static void vanishing_memory(void) {
    edge();
    int file = memfd_create("", 0);
    ftruncate(file, PAGE);
    volatile char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ftruncate(file, *page);
    SHOW(ftruncate(file, PAGE));
    pkey_mprotect((void *)page, PAGE, *page, -1);
    SHOW(munmap((void *)page, PAGE));
    page = sbrk(2 * PAGE);
    sbrk(page[2 * PAGE - 1] - 2 * PAGE);
    SHOW(sbrk(0) == page);
}

COMPARE(CASE(allocation), CASE(unterminated_text), CASE(bad_paths), CASE(bad_buffers),
        CASE(bad_sizes), CASE(vanishing_memory))
