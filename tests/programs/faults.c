// Makes the mistake that HOW names, whatever the schedule, and then says that it survived.
// Usage: faults HOW
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static void *volatile other;

static void *use(void *offset) {
    block[(size_t)offset] = 1; // the use
    return NULL;
}

static void *free_again(void *unused) {
    free(block); // the second free
    return unused;
}

// The middle one of many blocks lies on a page that is given back long before the end.
static void churn(size_t size, int count, int is_freed) {
    for (int i = 0; i < count; i++) {
        other = malloc(size); // the allocation
        if (i == count / 2)
            block = other;
        if (is_freed)
            free(other); // the free
    }
}

int main(int argc, char **argv) {
    const char *how = argc > 1 ? argv[1] : "";
    size_t size = strstr(how, "large") ? 64 << 20 : 48;
    int many = strstr(how, "large") ? 50 : 400000;
    churn(size, strstr(how, "late") ? many : 1, !strstr(how, "none"));
    if (strstr(how, "null"))
        block = NULL;
    void *(*mistake)(void *) = strstr(how, "double") ? free_again : use;
    void *offset = (void *)(size / 2);
    pthread_t thread;
    if (!strstr(how, "thread"))
        mistake(offset);
    else if (pthread_create(&thread, NULL, mistake, offset) == 0)
        pthread_join(thread, NULL);
    puts("survived");
    return 7;
}
