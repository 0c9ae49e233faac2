// libc's reallocarray calls realloc, so an allocator need not define it.
#include <stdlib.h>

static char block[64];

void *realloc(void *old, size_t size) {
    return block;
}

int main(void) {
    return reallocarray(block, 2, 8) != block;
}
