// Reaches the definition that an interceptor hides.
#ifndef UFO_RUNTIME_REAL_H
#define UFO_RUNTIME_REAL_H

#include "runtime/core/sys.h"

struct real {
    const char *name;
    const char *version; // NULL for the default
    void *address;
};

// Ends the process with a message if there is no such symbol.
void *real_resolve(struct real *real);

#define REAL_IN(place, name, version)                                                              \
    ({                                                                                             \
        static struct real real_symbol place = {#name, version, NULL};                             \
        (__typeof__(&name))(LIKELY(real_symbol.address) ? real_symbol.address                      \
                                                        : real_resolve(&real_symbol));             \
    })

// These are looked up when the runtime loads, since dlsym is not safe in a signal handler.
#define REAL_SECTION __attribute__((section("ufo_reals"), used, aligned(8)))
#define REAL(name) REAL_IN(REAL_SECTION, name, NULL)
#define REAL_VERSION(name, version) REAL_IN(REAL_SECTION, name, version)

// For a library that may be absent or loaded later, such as libstdc++: looked up on first use.
#define REAL_LATE(name) REAL_IN(, name, NULL)

void real_resolve_all(void);

#endif
