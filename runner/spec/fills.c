#include "spec/tensors.h"

#include <math.h>

#include "spec/literals.h"
#include "spec/number.h"

static bool refuse(Reader *reader, const Node *node, const char *message) {
    REJECT(reader->store, node, "%s", message);
    return false;
}

static bool read_reals(Reader *reader, const Node *pair, Fill *fill) {
    for (int i = 0; i < 2; i++)
        if (!node_to_real(&pair->items[i], &fill->reals[i]) || !isfinite(fill->reals[i]))
            return refuse(reader, &pair->items[i], "this fill takes finite numbers");
    return true;
}

// As a value of the tensor's type, or of i64 if that is not an integer type.
static bool read_whole(Reader *reader, const Node *node, Dtype dtype, int64_t *value) {
    Element element;
    Dtype holder = dtype_info(dtype)->precision ? OPSPEC_I64 : dtype;
    if (!literal_store(reader->store, node, holder, element.bytes, 0))
        return false;
    dtype_load_integers(holder, element.bytes, 0, 1, value);
    return true;
}

static bool read_integers(Reader *reader, const Node *pair, Dtype dtype, Fill *fill) {
    int64_t *ends = fill->integers;
    fill->kind = FILL_INTEGERS;
    if (!read_whole(reader, &pair->items[0], dtype, &ends[0]) ||
        !read_whole(reader, &pair->items[1], dtype, &ends[1]))
        return false;
    return (dtype == OPSPEC_U64 ? (uint64_t)ends[0] <= (uint64_t)ends[1] : ends[0] <= ends[1]) ||
           refuse(reader, pair, "the lower end must come first");
}

static bool read_ramp(Reader *reader, const Node *pair, Dtype dtype, Fill *fill) {
    fill->kind = FILL_RAMP;
    if (!read_reals(reader, pair, fill))
        return false;
    return dtype_info(dtype)->precision ||
           (read_whole(reader, &pair->items[0], dtype, &fill->integers[0]) &&
            (node_to_integer(&pair->items[1], &fill->integers[1]) ||
             refuse(reader, &pair->items[1], "a ramp of integers needs a whole step")));
}

static bool read_cycle(Reader *reader, const Node *node, Dtype dtype, Fill *fill) {
    int count = node_length(node);
    if (!count)
        return refuse(reader, node, "a cycle needs at least one value");
    void *elements = arena_alloc(reader->arena, (size_t)count, (size_t)dtype_info(dtype)->size);
    *fill = (Fill){.kind = FILL_CYCLE, .elements = elements, .element_count = count};
    for (int i = 0; i < count; i++)
        if (!literal_store(reader->store, node_item(node, i), dtype, elements, i))
            return false;
    return true;
}

// The one key of the map that is not null, or NULL.
static const Node *only_key(const Node *map) {
    const Node *found = NULL;
    for (int i = 0; i < map->count; i++) {
        if (found && node_given(node_value(map, i)))
            return NULL;
        if (node_given(node_value(map, i)))
            found = node_key(map, i);
    }
    return found;
}

bool tensor_read_fill(Reader *reader, const Node *node, Dtype dtype, Recipe *recipe) {
    Fill *fill = &recipe->fill;
    recipe->kind = RECIPE_FILL;
    if (node->kind == NODE_SCALAR) {
        fill->kind = FILL_SPECIAL;
        return true;
    }
    const Node *key = only_key(node);
    if (!key)
        return refuse(reader, node, "a fill is of exactly one kind, such as {uniform: [0, 1]}");
    const Node *value = key + 1;
    if (node_is_word(key, "uniform")) {
        fill->kind = FILL_UNIFORM;
        return read_reals(reader, value, fill) &&
               (fill->reals[0] <= fill->reals[1] ||
                refuse(reader, value, "the lower end must come first"));
    }
    if (node_is_word(key, "normal")) {
        fill->kind = FILL_NORMAL;
        return read_reals(reader, value, fill) &&
               (fill->reals[1] >= 0 ||
                refuse(reader, &value->items[1], "a standard deviation cannot be negative"));
    }
    if (node_is_word(key, "integers"))
        return read_integers(reader, value, dtype, fill);
    if (node_is_word(key, "ramp"))
        return read_ramp(reader, value, dtype, fill);
    return read_cycle(reader, value, dtype, fill);
}
