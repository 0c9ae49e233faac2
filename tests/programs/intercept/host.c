// Runs the main function of each plugin that it is given, and unloads it.
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "main") : NULL;
        if (!run || run() != 0 || dlclose(plugin) != 0)
            return 1;
    }
    return 0;
}
