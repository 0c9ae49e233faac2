// The loader's message has to outlast the first call of an intercepted libstdc++ function.
#include <dlfcn.h>
#include <stdexcept>

int main() {
    dlopen("absent.so", RTLD_NOW);
    { std::runtime_error error("its destructor is intercepted"); }
    return dlerror() ? 0 : 1;
}
