#include "spec/tensors.h"

#include "spec/literals.h"
#include "spec/number.h"

Dtype tensor_dtype(const Node *node, Dtype fallback) {
    const Node *dtype = node_get(node, "dtype");
    return dtype ? dtype_parse(dtype->text) : fallback;
}

bool tensor_refuse_keys(Reader *reader, const Node *node, const char *keys, const char *why) {
    bool is_fine = true;
    for (int i = 0; i < node_entries(node); i++) {
        const Node *key = node_key(node, i);
        if (node_given(key + 1) && words_have(keys, key->text)) {
            REJECT(reader->store, key, "\"%s\" %s", key->text, why);
            is_fine = false;
        }
    }
    return is_fine;
}

bool tensor_read_shape(Reader *reader, const Node *list, Shape *shape) {
    if (list->count > MAX_RANK) {
        REJECT(reader->store, list, "the shape has more than the limit of 8 axes");
        return false;
    }
    *shape = (Shape){.rank = list->count};
    for (int i = 0; i < list->count; i++)
        if (!read_integer(reader, &list->items[i], "a size", 0, INT64_MAX, &shape->sizes[i]))
            return false;
    if (shape_is_valid(shape))
        return true;
    REJECT(reader->store, list, "the shape has more than the limit of 2^48 elements");
    return false;
}

static LayoutStatus read_strides(const Node *node, const Shape *shape, Layout *layout, Text *why) {
    const Node *list = node_get(node, "strides");
    int64_t strides[MAX_RANK], offset = 0;
    if (list && list->count != shape->rank) {
        text_add(why, "it needs one stride an axis");
        return LAYOUT_UNFIT;
    }
    memcpy(strides, layout_contiguous(shape).strides, sizeof strides);
    for (int i = 0; i < node_length(list); i++)
        node_to_integer(&list->items[i], &strides[i]);
    node_to_integer(node_get(node, "offset"), &offset);
    return layout_from_strides(strides, offset, shape, layout, why);
}

bool tensor_read_layout(Reader *reader, const Node *node, const Shape *shape, Layout *layout) {
    if (!node) {
        *layout = layout_contiguous(shape);
        return true;
    }
    const Node *view = node_get(node, "view");
    if (view && !tensor_refuse_keys(reader, node, "strides offset", "cannot go with \"view\""))
        return false;
    Text why = {0};
    LayoutStatus status;
    if (view)
        status = layout_view(view->text, shape, layout, &why);
    else if (node->kind == NODE_SCALAR)
        status = layout_named(node->text, shape, layout, &why);
    else
        status = read_strides(node, shape, layout, &why);
    if (status != LAYOUT_OK)
        diagnostic_hint(REJECT(reader->store, node, "this layout does not fit the shape %s",
                               shape_text(shape).text),
                        "%s", why.length ? text_string(&why) : "it cannot be used here");
    text_free(&why);
    return status == LAYOUT_OK;
}

static bool read_override(Reader *reader, const Node *node, const Tensor *tensor,
                          Override *override) {
    const Node *at = node_get(node, "at");
    const Shape *shape = &tensor->shape;
    bool is_inside = at->count == shape->rank;
    for (int axis = 0; is_inside && axis < shape->rank; axis++) {
        int64_t index = 0, size = shape->sizes[axis];
        is_inside = node_to_integer(&at->items[axis], &index) && index >= -size && index < size;
        if (is_inside)
            override->index = override->index * size + index + (index < 0 ? size : 0);
    }
    if (!is_inside)
        REJECT(reader->store, at, "this is no position in %s, whose shape is %s", tensor->name,
               shape_text(shape).text);
    return is_inside && literal_store(reader->store, node_get(node, "value"), tensor->dtype,
                                      override->value.bytes, 0);
}

static bool read_overrides(Reader *reader, const Node *list, const Tensor *tensor, Recipe *recipe) {
    Override *overrides = ARENA_NEW(reader->arena, Override, list->count);
    recipe->overrides = overrides;
    recipe->override_count = list->count;
    bool is_fine = true;
    for (int i = 0; i < list->count; i++)
        is_fine &= read_override(reader, &list->items[i], tensor, &overrides[i]);
    return is_fine;
}

bool tensor_read_data(Reader *reader, const Node *node, bool has_shape, Tensor *tensor,
                      Recipe *recipe) {
    const Node *values = node_get(node, "values"), *file = node_get(node, "file");
    const Node *fill = node_get(node, "fill"), *set = node_get(node, "set");
    if (!file && !tensor_refuse_keys(reader, node, "key", "needs a \"file\""))
        return false;
    bool is_fine = true;
    if (values) {
        is_fine = tensor_refuse_keys(reader, node, "file fill", "cannot go with \"values\"") &&
                  literals_read(reader, values, has_shape, tensor, recipe);
    } else if (file) {
        is_fine = tensor_refuse_keys(reader, node, "fill", "cannot go with \"file\"") &&
                  literals_open(reader, node, has_shape, tensor, recipe);
    } else if (!has_shape) {
        REJECT(reader->store, node, "%s needs a \"shape\", \"values\" or a \"file\"", tensor->name);
        return false;
    } else if (fill) {
        is_fine = tensor_read_fill(reader, fill, tensor, recipe);
    }
    return is_fine && (!set || read_overrides(reader, set, tensor, recipe));
}
