#include "spec/node.h"

#include "base/table.h"

int64_t node_weight(const Node *node) {
    if (node->kind == NODE_SCALAR)
        return scalar_weight(strlen(node->text));
    int64_t weight = 1;
    for (size_t i = 0; i < node_children(node); i++) {
        const Node *child = &node->items[i];
        bool is_data = node->kind == NODE_MAP && i % 2 && !child->has_reference &&
                       words_have("values expect", child[-1].text);
        weight += is_data ? 1 : node_weight(child);
    }
    return weight;
}

const Node *node_find(const Node *map, const char *name) {
    for (int i = 0; i < node_entries(map); i++) {
        const Node *key = node_key(map, i);
        if (key->text[0] == name[0] && strcmp(key->text, name) == 0)
            return key;
    }
    return NULL;
}

const Node *node_get(const Node *map, const char *name) {
    const Node *key = node_find(map, name);
    return key ? node_given(key + 1) : NULL;
}

static void add_entry(Node *map, Node *items, const Node *key) {
    memcpy(items + node_children(map), key, 2 * sizeof *key);
    map->has_reference |= key[1].has_reference;
    map->count++;
}

Node node_merge(const Node *base, const Node *over, Arena *arena) {
    Node *items = ARENA_NEW(arena, Node, 2 * (node_entries(base) + node_entries(over)));
    Node map = {.position = over->position, .kind = NODE_MAP, .items = items};
    Table pending = {0};
    for (int i = 0; i < node_entries(over); i++)
        *table_place_text(&pending, arena, node_key(over, i)->text) = (void *)node_key(over, i);

    for (int i = 0; i < node_entries(base); i++) {
        void **place = table_place_text(&pending, arena, node_key(base, i)->text);
        const Node *replacement = *place;
        *place = NULL;
        if (!replacement || node_given(replacement + 1))
            add_entry(&map, items, replacement ? replacement : node_key(base, i));
    }
    for (int i = 0; i < node_entries(over); i++)
        if (table_find_text(&pending, node_key(over, i)->text))
            add_entry(&map, items, node_key(over, i));
    return map;
}

Node node_without(const Node *map, const char *name, Arena *arena) {
    Node *items = ARENA_NEW(arena, Node, node_children(map));
    Node rest = {.position = map->position, .kind = NODE_MAP, .items = items, .is_transient = true};
    for (int i = 0; i < map->count; i++)
        if (strcmp(node_key(map, i)->text, name) != 0)
            add_entry(&rest, items, node_key(map, i));
    return rest;
}

Quotation node_quote(const Node *node) {
    enum { LONGEST = 60 };
    Quotation quotation;
    const Source *source = node->position.source;
    if (node->kind != NODE_SCALAR || (source && !source->text)) {
        const char *names[] = {"null", "this text", "a list", "a map", "a map"};
        snprintf(quotation.text, sizeof quotation.text, "%s", names[node->kind]);
        return quotation;
    }
    int length = (int)MIN(strcspn(node->text, "\n"), LONGEST);
    while (length > 0 && (node->text[length] & 0xc0) == 0x80)
        length--;
    snprintf(quotation.text, sizeof quotation.text, "\"%.*s%s\"", length, node->text,
             node->text[length] ? "..." : "");
    return quotation;
}
