// A YAML tree with positions. Scalars keep their text: the place of use decides their type.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/diagnostics.h"

typedef enum NodeKind {
    NODE_NULL,
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
    NODE_MERGE, // two items, defaults and a case's own, to merge once references are replaced
} NodeKind;

// An alias is a copy of this struct, so children may be shared and are never changed in place.
typedef struct Node {
    Position position;
    union {
        const char *text;
        const struct Node *items; // a map's keys and values alternate
    };
    int count;          // of items, or of a map's entries
    uint8_t kind;       // a NodeKind
    bool is_quoted;     // a scalar in any style but plain
    bool has_reference; // it is, or holds, a `$` reference
    bool is_transient;  // made for one combination, so its address means nothing later
} Node;

static inline bool node_is(const Node *node, NodeKind kind) {
    return node && node->kind == kind;
}

static inline bool node_is_word(const Node *node, const char *word) {
    return node_is(node, NODE_SCALAR) && strcmp(node->text, word) == 0;
}

// NULL for a null, which everywhere means the same as leaving the key out.
static inline const Node *node_given(const Node *node) {
    return node_is(node, NODE_NULL) ? NULL : node;
}

static inline const char *node_text(const Node *node) {
    return node_is(node, NODE_SCALAR) ? node->text : NULL;
}

static inline int node_entries(const Node *map) {
    return node_is(map, NODE_MAP) ? map->count : 0;
}

static inline const Node *node_key(const Node *map, int entry) {
    return &map->items[2 * (size_t)entry];
}

static inline const Node *node_value(const Node *map, int entry) {
    return node_key(map, entry) + 1;
}

// The length of `items`.
static inline size_t node_children(const Node *node) {
    return (size_t)node->count * (node->kind == NODE_MAP ? 2 : 1);
}

// Where one value may stand for a list of one: the list's length, and its items.
static inline int node_length(const Node *node) {
    return !node_given(node) ? 0 : node->kind == NODE_LIST ? node->count : 1;
}

static inline const Node *node_item(const Node *node, int index) {
    return node->kind == NODE_LIST ? &node->items[index] : node;
}

// A long scalar counts as several nodes, or aliases could multiply it freely.
static inline int64_t scalar_weight(size_t length) {
    return 1 + (int64_t)length / 32;
}

// The nodes that a case reads anew when it shares this one. Written values are read only once.
int64_t node_weight(const Node *node);

// The key called `name`, which its value follows, or NULL. `map` may be any node, or NULL.
const Node *node_find(const Node *map, const char *name);

// Its value; NULL if that is absent or null.
const Node *node_get(const Node *map, const char *name);

// The entries of `base`, replaced or joined by those of `over`. A null there removes one.
Node node_merge(const Node *base, const Node *over, Arena *arena);
Node node_without(const Node *map, const char *name, Arena *arena);

// What a message calls a node: its text, clipped and in quotes, or "a list". It lasts to the end
// of its statement.
typedef struct Quotation {
    char text[80];
} Quotation;
Quotation node_quote(const Node *node);
