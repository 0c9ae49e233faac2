// Makes libc calls on one arena. Before each, prints its line and the bytes that it may touch:
// "r0+6" is a read of 6 bytes at offset 0.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static _Alignas(64) char arena[128];

#define A (arena + 0)
#define B (arena + 32)
#define TO (arena + 64)
#define WIDE ((wchar_t *)(arena + 96))

static void begin(int line, const char *ranges) {
    printf("%d %s\n", line, ranges);
    strcpy(A, "hello, 42 worlds");
    strcpy(B, "help");
    strcpy(TO, "ab");
    wcscpy(WIDE, L"abc");
    errno = EDOM;
}

#define CHECK(call, result, ranges)                                                                \
    begin(__LINE__, ranges);                                                                       \
    if ((long)(call) != (long)(result) || errno != EDOM)                                           \
    exit(__LINE__)

static void check_memory(void) {
    CHECK(memcpy(TO, A + 1, 9), TO, "r1+9 w64+9");
    CHECK(memmove(TO, A, 0), TO, "");
    CHECK(memset(TO + 3, 0, 7), TO + 3, "w67+7");
    CHECK(memcmp(A, B, 16) < 0, 1, "r0+4 r32+4");
    CHECK(memcmp(A, B, 3), 0, "r0+3 r32+3");
    CHECK(memchr(A, 'l', 100), A + 2, "r0+3");
    CHECK(memchr(A, 'z', 5), 0, "r0+5");
    CHECK(memrchr(A, 'l', 5), A + 3, "r3+2");
    CHECK(memccpy(TO, A, ',', 30), TO + 6, "r0+6 w64+6");
    CHECK(wmemcpy((wchar_t *)TO, WIDE, 2), TO, "r96+8 w64+8");
}

static void check_strings(void) {
    char *rest = A;
    CHECK(strlen(B), 4, "r32+5");
    CHECK(strnlen(B, 4), 4, "r32+4");
    CHECK(strnlen(B, 9), 4, "r32+5");
    CHECK(wcslen(WIDE), 3, "r96+16");
    CHECK(stpcpy(TO, B), TO + 4, "r32+5 w64+5");
    CHECK(strncpy(TO, B, 2), TO, "r32+2 w64+2");
    CHECK(strncpy(TO, B, 9), TO, "r32+5 w64+9");
    CHECK(strncat(TO, B, 2), TO, "r64+3 r32+2 w66+3");
    CHECK(strcmp(A, B) < 0, 1, "r0+4 r32+4");
    CHECK(strncmp(A, B, 3), 0, "r0+3 r32+3");
    CHECK(strncasecmp(B, "HELP", 20), 0, "r32+5");
    CHECK(strchr(A, ','), A + 5, "r0+6");
    CHECK(strrchr(B, 'h'), B, "r32+5");
    CHECK(strstr(A, "lo"), A + 3, "r0+5");
    CHECK(strspn(A, B), 4, "r0+5 r32+5");
    CHECK(strsep(&rest, ","), A, "r0+6 w5+1");
    CHECK(!strndup(A, 3), 0, "r0+3");
    CHECK(strtol(A + 6, (char **)TO, 10), 42, "r6+4 w64+8");
    CHECK(atoi(A + 7), 42, "r7+3");
}

static void check_formats(void) {
    CHECK(snprintf(TO, 4, "%s", B), 4, "r32+5 w64+4");
    CHECK(snprintf(NULL, 0, "%.*s%.0s%.9s", 3, A, TO, B), 7, "r0+3 r32+5");
    CHECK(sprintf(TO, "%.0f%.0Lf%%%*d%s", 1.0, 2.0L, 2, 3, B), 9, "r32+5 w64+10");
    CHECK(snprintf(NULL, 0, "%3$.*1$s%2$.0f", 2, 1.0, A), 3, "r0+2");
    CHECK(snprintf(NULL, 0, "%ls%hn%p", WIDE, (short *)TO, NULL), 8, "r96+16 w64+2");
    CHECK(sscanf("1 xy zq", "%hhd %9[^ ] %*c%d", TO, TO + 8, (int *)B), 2, "w64+1 w72+3");
    CHECK(sscanf("1.5 abc", "%2$lf %1$2c", TO + 8, (double *)TO), 2, "w64+10");
}

static void check_files(void) {
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    FILE *stream = fmemopen((char[]){"one\ntwo"}, 7, "r");
    struct iovec parts[] = {{TO, 2}, {TO + 8, 9}};
    CHECK(write(ends[1], A, 8), 8, "r0+8");
    CHECK(readv(ends[0], parts, 2), 8, "w64+2 w72+6");
    CHECK(write(ends[1], A, 3), 3, "r0+3");
    CHECK(read(ends[0], TO, 30), 3, "w64+3");
    CHECK(fgets(TO, 30, stream), TO, "w64+5");
    CHECK(fread(TO, 1, 30, stream), 3, "w64+3");
    CHECK(mkdir(B, 0700), 0, "r32+5");
}

// What a library that was built with _FORTIFY_SOURCE calls.
int __open_2(const char *path, int flags);
ssize_t __readlink_chk(const char *path, char *to, size_t size, size_t room);
char *__realpath_chk(const char *path, char *to, size_t room);
char *__getcwd_chk(char *to, size_t size, size_t room);

static void check_fortified(void) {
    if (symlink("/", "root") != 0)
        abort();
    CHECK(__open_2(B, O_RDONLY) < 0, 0, "r32+5");
    CHECK(__readlink_chk("root", TO, 9, 9), 1, "w64+1");
    CHECK(__realpath_chk("/", TO, PATH_MAX), TO, "w64+2");
    CHECK(chdir("/") || __getcwd_chk(TO, 9, 9) != TO, 0, "w64+2");
}

static void check_clocks_and_patterns(void) {
    struct tm date = {.tm_year = 100};
    regex_t pattern;
    regcomp(&pattern, "l", 0);
    CHECK(clock_gettime(CLOCK_MONOTONIC, (struct timespec *)TO), 0, "w64+16");
    CHECK(gettimeofday((struct timeval *)TO, NULL), 0, "w64+16");
    CHECK(time((time_t *)TO) > 0, 1, "w64+8");
    CHECK(strftime(TO, 30, "%Y", &date), 4, "w64+5");
    CHECK(regexec(&pattern, B, 2, (regmatch_t *)TO, 0), 0, "r32+1 w64+16");
}

static void *run_checks(void *unused) {
    check_memory();
    check_strings();
    check_formats();
    check_files();
    check_fortified();
    check_clocks_and_patterns();
    return unused;
}

int main(void) {
    printf("%p\n", (void *)arena);
    pthread_t thread;
    pthread_create(&thread, NULL, run_checks, NULL);
    return pthread_join(thread, NULL);
}
