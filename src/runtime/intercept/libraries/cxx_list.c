// The members of std::__detail::_List_node_base. A list is a ring through its own header.
#include "runtime/intercept/libraries/cxx_link.h"

struct node {
    struct node *next, *previous;
};

static inline void join(const struct call *call, struct node *first, struct node *second) {
    SET(first->next, second);
    SET(second->previous, first);
}

EXPORT void _ZNSt8__detail15_List_node_base7_M_hookEPS0_(struct node *node, struct node *before) {
    BEGIN_LINKING;
    join(call, GET(before->previous), node);
    join(call, node, before);
}

EXPORT void _ZNSt8__detail15_List_node_base9_M_unhookEv(struct node *node) {
    BEGIN_LINKING;
    struct node *next = GET(node->next);
    join(call, GET(node->previous), next);
}

// Moves the nodes from `first` up to `end`, which stays.
EXPORT void _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_(struct node *before,
                                                                 struct node *first,
                                                                 struct node *end) {
    BEGIN_LINKING;
    if (before == end)
        return;
    struct node *last = GET(end->previous);
    join(call, GET(first->previous), end);
    join(call, GET(before->previous), first);
    join(call, last, before);
}

EXPORT void _ZNSt8__detail15_List_node_base10_M_reverseEv(struct node *header) {
    BEGIN_LINKING;
    struct node *node = header;
    do {
        struct node *next = GET(node->next);
        SET(node->next, GET(node->previous));
        SET(node->previous, next);
        node = next;
    } while (node != header);
}

// Gives a header the nodes that `old_header` had, whose links were `links`.
static void adopt(const struct call *call, struct node *header, const struct node *old_header,
                  struct node links) {
    if (links.next == old_header) {
        join(call, header, header);
        return;
    }
    join(call, header, links.next);
    join(call, links.previous, header);
}

static struct node links_of(const struct call *call, const struct node *header) {
    struct node *next = GET(header->next);
    return (struct node){next, GET(header->previous)};
}

EXPORT void _ZNSt8__detail15_List_node_base4swapERS0_S1_(struct node *one, struct node *other) {
    BEGIN_LINKING;
    struct node of_one = links_of(call, one), of_other = links_of(call, other);
    if (of_one.next == one && of_other.next == other)
        return;
    adopt(call, one, other, of_other);
    adopt(call, other, one, of_one);
}
