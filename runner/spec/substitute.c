#include "spec/reader.h"

#include "spec/number.h"

// After an error it gives a null, and the reader goes no further than this stage.
static Node value_of(Reader *reader, const Node *reference) {
    const Expression *expression = table_find_text(&reader->template->references, reference->text);
    Evaluation evaluation = {reader->store, reader->combination, reference};
    Node null = {.position = reference->position};
    if (expression->operation != DO_PATH || expression->axis->is_range) {
        int64_t integer;
        if (!evaluate_integer(&evaluation, expression, &integer))
            return null;
        return node_of_integer(integer, reference->position, reader->arena);
    }
    const Node *value = evaluate_path(&evaluation, expression);
    if (!value)
        return null;
    bool has_label = !expression->fields.count && node_find(value, "name");
    return has_label ? node_without(value, "name", reader->arena) : *value;
}

static Node replace(Reader *reader, const Node *node) {
    if (node->kind == NODE_SCALAR)
        return value_of(reader, node);
    Node *items = arena_copy(reader->arena, node->items, node_children(node) * sizeof *node);
    size_t stride = node->kind == NODE_MAP ? 2 : 1;
    for (size_t i = stride - 1; i < node_children(node); i += stride)
        if (items[i].has_reference)
            items[i] = replace(reader, &items[i]);
    Node copy = *node;
    copy.items = items;
    copy.has_reference = false;
    copy.is_transient = true;
    return copy;
}

const Node *substitute(Reader *reader, const Node *node) {
    if (!node || !node->has_reference)
        return node_given(node);
    Node result = replace(reader, node);
    return node_given(arena_copy(reader->arena, &result, sizeof result));
}
