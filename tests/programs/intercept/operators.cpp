// Replaces the plain operators, to which the library's others must lead, and runs out of memory.
#include <cstdlib>
#include <new>

static int calls;

void *operator new(size_t size) {
    calls++;
    return std::malloc(size);
}

void operator delete(void *pointer) noexcept {
    calls++;
    std::free(pointer);
}

int main() {
    calls = 0;
    operator delete[](operator new[](1));
    if (calls != 2)
        return 1;
    std::align_val_t alignment{64};
    try {
        operator delete(operator new (size_t{1} << 60, alignment), alignment);
        return 2;
    } catch (const std::bad_alloc &) {
        return 0;
    }
}
