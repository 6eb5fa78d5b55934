#include "spec/excerpt.h"

#include <stdlib.h>

#include "base/order.h"
#include "spec/template.h"

enum {
    MOST_LINES = 32,
    LONGEST_LINE = 160, // bytes
    MOST_NODES = 2000,  // looked at, so that a long list of values costs no more than a short one
};

typedef struct Selection {
    const Source *source;
    int64_t lines[MOST_LINES];
    int count, nodes;
} Selection;

static void select_line(Selection *selection, int line) {
    for (int i = 0; i < selection->count; i++)
        if (selection->lines[i] == line)
            return;
    if (selection->count < MOST_LINES)
        selection->lines[selection->count++] = line;
}

static void select_node(Selection *selection, const Node *node) {
    if (node->position.source == selection->source)
        select_line(selection, node->position.line);
    if (node->kind == NODE_SCALAR || node->kind == NODE_NULL)
        return;
    for (size_t i = 0; i < node_children(node) && selection->nodes++ < MOST_NODES; i++)
        select_node(selection, &node->items[i]);
}

// A suite's rules can fill pages, and so come last.
static void select_defaults(Selection *selection, const Node *defaults) {
    const Node *rules = node_find(defaults, "rules");
    selection->nodes = 0;
    for (int i = 0; i < node_entries(defaults); i++) {
        const Node *key = node_key(defaults, i);
        if (key == rules || node_is_word(key, "description"))
            continue;
        select_node(selection, key);
        if (!node_is_word(key, "cases"))
            select_node(selection, node_value(defaults, i));
    }
    if (rules) {
        select_node(selection, rules);
        select_node(selection, rules + 1);
    }
}

static void index_lines(LineIndex *index, const Source *source) {
    arena_free(&index->arena);
    *index = (LineIndex){.source = source};
    const char *end = source->text + source->size;
    *ARENA_PUSH(&index->arena, index->starts, index->count) = source->text;
    for (const char *at = source->text; at < end; at++)
        if (*at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n')))
            *ARENA_PUSH(&index->arena, index->starts, index->count) = at + 1;
}

static void add_line(Text *text, const LineIndex *index, int line) {
    const char *start = index->starts[line - 1], *end = index->source->text + index->source->size;
    size_t length = 0;
    while (start + length < end && start[length] != '\n' && start[length] != '\r' &&
           length <= LONGEST_LINE)
        length++;
    bool is_clipped = length > LONGEST_LINE;
    if (is_clipped)
        for (length = LONGEST_LINE; length && (start[length] & 0xc0) == 0x80;)
            length--;
    while (length && start[length - 1] == ' ')
        length--;
    text_format(text, "%d | %.*s%s\n", line, (int)length, start, is_clipped ? "..." : "");
}

const char *excerpt_of(const Case *test_case, LineIndex *index, Arena *arena) {
    Selection selection = {test_case->position.source};
    if (!test_case->template || !selection.source || !selection.source->text)
        return NULL;
    if (index->source != selection.source)
        index_lines(index, selection.source);
    select_node(&selection, test_case->template->node);
    select_defaults(&selection, test_case->template->defaults);
    qsort(selection.lines, (size_t)selection.count, sizeof *selection.lines, compare_int64);
    Text text = {0};
    for (int i = 0; i < selection.count; i++)
        if (selection.lines[i] >= 1 && selection.lines[i] <= index->count)
            add_line(&text, index, (int)selection.lines[i]);
    return text_finish(&text, arena);
}
