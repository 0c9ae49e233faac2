// Reads typed values out of a JSON document. The first fault is kept, with the path to it, and
// every read goes on to return a harmless value, so that a caller checks once, at the end.
#ifndef UFO_REPORT_JSON_NODE_H
#define UFO_REPORT_JSON_NODE_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// A value and the way to it. A node must not outlive its parent.
struct node {
    json_t *value; // NULL if it is absent or null
    const struct node *parent;
    const char *key; // NULL for an item of an array
    size_t index;
    char **fault; // "findings[0].kind is missing"
};

// A member that may be absent, and one that may not.
struct node node_optional(const struct node *object, const char *key);
struct node node_required(const struct node *object, const char *key);

size_t node_length(const struct node *array);
struct node node_item(const struct node *array, size_t index);

// An absent value reads as NULL, 0 or false. Strings are interned.
const char *node_string(struct node node);
uint64_t node_number(struct node node, uint64_t most);
bool node_flag(struct node node);
// The index of the value among `count` names, some of which may be NULL.
unsigned node_choice(struct node node, const char *const *names, unsigned count);

// Notes a fault in the value: "is empty".
void node_reject(const struct node *node, const char *complaint);

#endif
