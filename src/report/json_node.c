#include "report/json_node.h"

#include "report/intern.h"

#include <inttypes.h>

void node_reject(const struct node *node, const char *complaint) {
    if (*node->fault)
        return;
    g_autoptr(GString) path = g_string_new(NULL);
    for (const struct node *at = node; at->parent; at = at->parent) {
        g_autofree char *part =
            at->key ? g_strconcat(".", at->key, NULL) : g_strdup_printf("[%zu]", at->index);
        g_string_prepend(path, part);
    }
    *node->fault = g_strdup_printf("%s %s", path->len ? path->str + 1 : "the document", complaint);
}

struct node node_optional(const struct node *object, const char *key) {
    if (object->value && !json_is_object(object->value))
        node_reject(object, "is not an object");
    json_t *value = json_object_get(object->value, key);
    return (struct node){json_is_null(value) ? NULL : value, object, key, 0, object->fault};
}

struct node node_required(const struct node *object, const char *key) {
    struct node member = node_optional(object, key);
    if (!member.value)
        node_reject(&member, "is missing");
    return member;
}

size_t node_length(const struct node *array) {
    if (array->value && !json_is_array(array->value))
        node_reject(array, "is not an array");
    return json_array_size(array->value);
}

struct node node_item(const struct node *array, size_t index) {
    return (struct node){json_array_get(array->value, index), array, NULL, index, array->fault};
}

const char *node_string(struct node node) {
    if (node.value && !json_is_string(node.value))
        node_reject(&node, "is not a string");
    return intern(json_string_value(node.value));
}

uint64_t node_number(struct node node, uint64_t most) {
    json_int_t number = json_integer_value(node.value);
    if (!node.value || (json_is_integer(node.value) && number >= 0 && (uint64_t)number <= most))
        return (uint64_t)number;
    g_autofree char *complaint = g_strdup_printf("is not a whole number from 0 to %" PRIu64, most);
    node_reject(&node, complaint);
    return 0;
}

bool node_flag(struct node node) {
    if (node.value && !json_is_boolean(node.value))
        node_reject(&node, "is not true or false");
    return json_is_true(node.value);
}

unsigned node_choice(struct node node, const char *const *names, unsigned count) {
    const char *text = node_string(node);
    if (!text)
        return 0;
    g_autoptr(GString) complaint = g_string_new(NULL);
    g_string_printf(complaint, "is '%.80s', which is none of:", text);
    for (unsigned i = 0; i < count; i++) {
        if (g_strcmp0(names[i], text) == 0)
            return i;
        if (names[i])
            g_string_append_printf(complaint, " '%s'", names[i]);
    }
    node_reject(&node, complaint->str);
    return 0;
}
