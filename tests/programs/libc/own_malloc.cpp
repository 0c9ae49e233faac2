// A test suite's malloc that fails on request, which operator new has to reach.
#include <cstddef>
#include <new>

extern "C" void *__libc_malloc(size_t size);

static volatile bool fails_next;

extern "C" __attribute__((no_sanitize("thread"))) void *malloc(size_t size) {
    bool fails = fails_next;
    fails_next = false;
    return fails ? nullptr : __libc_malloc(size);
}

int main() {
    operator delete(operator new(1));
    fails_next = true;
    try {
        operator delete(operator new(1));
        return 1;
    } catch (const std::bad_alloc &) {
        return 0;
    }
}
