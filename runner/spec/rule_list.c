#include "spec/rule_list.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/order.h"
#include "base/text.h"

typedef struct Numbers {
    int64_t *items;
    int count;
} Numbers;

// "case:NAME" and "op:name" hold the rules with that name, ":case" and ":op" those with any, and
// ":" the rest.
static Text make_key(const char *kind, const char *name) {
    Text key = {0};
    text_format(&key, "%s:%s", kind, name);
    for (char *at = key.data; strcmp(kind, "op") == 0 && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

static void file_under(RuleList *list, Arena *arena, const char *kind, const char *name) {
    Text key = make_key(kind, name);
    void **place = table_place_text(&list->by_name, arena, key.data);
    Numbers *numbers = *place = *place ? *place : ARENA_NEW(arena, Numbers, 1);
    *ARENA_PUSH(arena, numbers->items, numbers->count) = list->count;
    text_free(&key);
}

static const Node *find_names(const Node *rule, const char *kind) {
    const Node *names = node_get(node_get(rule, "when"), kind);
    for (int i = 0; i < node_length(names); i++)
        if (!node_text(node_item(names, i)))
            return NULL;
    return names;
}

bool rule_names_cases(const Node *rule) {
    return find_names(rule, "case") != NULL;
}

void rule_list_add(RuleList *list, Arena *arena, const Node *rule) {
    const char *kind = rule_names_cases(rule) ? "case" : "op";
    const Node *names = find_names(rule, kind);
    for (int i = 0; i < node_length(names); i++)
        file_under(list, arena, kind, node_item(names, i)->text);
    file_under(list, arena, "", names ? kind : "");
    *ARENA_PUSH(arena, list->rules, list->count) = *rule;
}

static void gather(const RuleList *list, const char *kind, const char *name, Arena *arena,
                   Numbers *all) {
    Text key = name ? make_key(kind, name) : make_key("", kind);
    const Numbers *numbers = table_find_text(&list->by_name, key.data);
    for (int i = 0; numbers && i < numbers->count; i++)
        *ARENA_PUSH(arena, all->items, all->count) = numbers->items[i];
    text_free(&key);
}

const Node *rule_list_choose(RuleList *list, Arena *arena, const char *case_name, const char *op) {
    list->chosen = (Node){.kind = NODE_LIST, .items = list->rules, .count = list->count};
    if (!list->room || !list->count) {
        list->room = list->count ? ARENA_NEW(arena, Node, list->count) : NULL;
        return &list->chosen;
    }
    Arena scratch = {0};
    Numbers all = {0};
    gather(list, "case", case_name, &scratch, &all);
    gather(list, "op", op, &scratch, &all);
    gather(list, "", NULL, &scratch, &all);
    if (all.count)
        qsort(all.items, (size_t)all.count, sizeof *all.items, compare_int64);
    list->chosen = (Node){.kind = NODE_LIST, .items = list->room};
    for (int i = 0; i < all.count; i++)
        if (!i || all.items[i] != all.items[i - 1])
            list->room[list->chosen.count++] = list->rules[all.items[i]];
    arena_free(&scratch);
    return &list->chosen;
}
