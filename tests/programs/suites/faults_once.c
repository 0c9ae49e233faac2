// Stands for a bug that strikes now and then with no delay: its second run, and no other, reads a
// freed block. With an argument, its first run aborts instead. It counts its runs in a file.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *idle(void *unused) {
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    int runs = open("runs", O_CREAT | O_APPEND | O_WRONLY, 0600);
    if (write(runs, "x", 1) != 1)
        return 1;
    off_t run = lseek(runs, 0, SEEK_END);
    if (argc > 1 && run == 1)
        abort();
    long *volatile blocks[] = {calloc(1, sizeof(long)), calloc(1, sizeof(long))};
    free(blocks[1]);
    return (int)*blocks[run == 2 && !argv[1]];
}
