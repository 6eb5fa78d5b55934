#include "spec/label.h"

#include <xxhash.h>

#include "base/text.h"
#include "spec/number.h"

enum { LONGEST_LABEL = 48, KEPT_OF_LONG_LABEL = 32 };

static bool holds_only_numbers(const Node *list) {
    double number;
    for (int i = 0; i < list->count; i++)
        if (!node_to_real(&list->items[i], &number))
            return false;
    return true;
}

static void add_label(Text *text, const Node *value) {
    const Node *name = node_get(value, "name");
    if (name) {
        add_label(text, name);
    } else if (value->kind == NODE_SCALAR || value->kind == NODE_NULL) {
        text_add(text, value->kind == NODE_NULL ? "null" : value->text);
    } else if (value->count == 0) {
        text_add(text, "()");
    } else {
        bool is_list = value->kind == NODE_LIST;
        const char *joint = is_list && holds_only_numbers(value) ? "x" : "-";
        for (int i = 0; i < value->count; i++) {
            text_add(text, i ? joint : "");
            add_label(text, is_list ? &value->items[i] : node_value(value, i));
        }
    }
}

const char *label_of(const Node *value, Arena *arena) {
    if (value->kind == NODE_SCALAR && strlen(value->text) <= LONGEST_LABEL)
        return value->text;
    Text text = {0};
    add_label(&text, value);
    if (text.length <= LONGEST_LABEL)
        return text_finish(&text, arena);
    int kept = KEPT_OF_LONG_LABEL;
    while ((text.data[kept] & 0xc0) == 0x80)
        kept--;
    const char *label =
        arena_format(arena, "%.*s~%08x", kept, text.data, XXH32(text.data, text.length, 0));
    text_free(&text);
    return label;
}
