// Has the bug of bug.h after an exception has left several functions.
#include "bug.h"

#include <stdexcept>
#include <vector>

__attribute__((noinline)) static int element(const std::vector<int> &numbers, size_t index) {
    return numbers.at(index);
}

int main() {
    try {
        return element({1, 2}, 2);
    } catch (const std::out_of_range &) {
        race(use_block, nullptr);
    }
    return 0;
}
