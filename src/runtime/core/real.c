#include "runtime/core/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

extern struct real reals_start[] __asm__("__start_ufo_reals"), reals_stop[] __asm__(
                                                                   "__stop_ufo_reals");

static void *look_up(void *library, const struct real *real) {
    void *address = real->version ? dlvsym(library, real->name, real->version) : NULL;
    return address ? address : dlsym(library, real->name);
}

// A plugin's libraries are not in the global scope, where RTLD_NEXT searches.
static void *look_up_in_local_libraries(const struct real *real) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1", "libgomp.so.1",
                                            "libatomic.so.1", "libc.so.6"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        void *address = library ? look_up(library, real) : NULL;
        if (address)
            return address;
    }
    // Under -static-libstdc++ the linker took the runtime's operator new and left the library's
    // out.
    void *library = text_starts_with(real->name, "_Z") ? dlopen(libraries[0], RTLD_LAZY) : NULL;
    return library ? look_up(library, real) : NULL;
}

void *real_resolve(struct real *real) {
    int saved = errno;
    void *address = look_up(RTLD_NEXT, real);
    if (!address) {
        address = look_up_in_local_libraries(real);
        dlerror();
    }
    if (!address) {
        char message[256] = "no shared library defines ";
        text_append(message, sizeof message, real->name);
        text_append(message, sizeof message, "; link the one that does dynamically");
        sys_warn(message);
        abort();
    }
    errno = saved;
    return real->address = address;
}

void real_resolve_all(void) {
    for (struct real *real = reals_start; real < reals_stop; real++)
        if (!real->address)
            real->address = look_up(RTLD_NEXT, real);
    dlerror();
}
