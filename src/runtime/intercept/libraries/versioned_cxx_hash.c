// The unordered containers are templates, but for the policy that libstdc++ updates when they grow.
// Unlogged, that store would order the next insertion after everything before it.
#include "runtime/intercept/libraries/versioned.h"

struct policy {
    float load_factor;
    size_t next_resize;
};

struct growth {
    bool is_needed;
    size_t buckets;
};

#define POLICY(type, name, parameters, ...)                                                        \
    VERSIONED(name, "GLIBCXX_3.4.18") type name(struct policy *policy, UNPACK parameters) {        \
        struct call call = CALL();                                                                 \
        struct policy next = *policy;                                                              \
        type result = REAL_LATE(name)(&next, __VA_ARGS__);                                         \
        if (next.next_resize != policy->next_resize) {                                             \
            call_writes(&call, &policy->next_resize, sizeof policy->next_resize);                  \
            policy->next_resize = next.next_resize;                                                \
        }                                                                                          \
        return result;                                                                             \
    }

POLICY(size_t, _ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm, (size_t least), least)
POLICY(struct growth, _ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm,
       (size_t buckets, size_t elements, size_t added), buckets, elements, added)
