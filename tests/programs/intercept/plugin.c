// The bug of bug.h, as a plugin or as a program.
#include "bug.h"

int main(void) {
    race(use_block, NULL);
    return 0;
}
