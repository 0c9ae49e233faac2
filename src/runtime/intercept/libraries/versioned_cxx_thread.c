// std::thread's join and detach clear the handle, which inline code then reads. Unlogged, that
// store would order the read after everything before it.
#include "runtime/intercept/libraries/versioned.h"

#include <pthread.h>

// The library works on a copy, so that the store can be logged before it is made.
#define LET_GO(name)                                                                               \
    VERSIONED(name, "GLIBCXX_3.4.11") void name(pthread_t *handle) {                               \
        struct call call = CALL();                                                                 \
        READS(handle, sizeof *handle);                                                             \
        pthread_t copy = *handle;                                                                  \
        REAL_LATE(name)(&copy);                                                                    \
        WRITES(handle, sizeof *handle);                                                            \
        *handle = copy;                                                                            \
    }

LET_GO(_ZNSt6thread4joinEv)
LET_GO(_ZNSt6thread6detachEv)
