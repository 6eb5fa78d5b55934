#include "spec/tensors.h"

#include <inttypes.h>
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

// `most` is the largest number that the fill can give.
static bool holds_indices(Reader *reader, const Node *node, const Tensor *tensor, int64_t most) {
    const DtypeInfo *info = dtype_info(tensor->dtype);
    if (!(tensor->dtype & (DTYPES_SIGNED | DTYPES_UNSIGNED)))
        REJECT(reader->store, node, "this fill is for integers, but %s is %s; add dtype: i32",
               tensor->name, info->name);
    else if (tensor->sparse)
        REJECT(reader->store, node, "this fill is not for a sparse tensor");
    else if ((double)most > fmin(info->highest, 0x1p53))
        REJECT(reader->store, node, "%" PRId64 " is too large for this fill in %s", most,
               info->name);
    else
        return true;
    return false;
}

static int64_t row_length(const Tensor *tensor) {
    return tensor->shape.rank ? tensor->shape.sizes[tensor->shape.rank - 1] : 1;
}

static bool read_permutation(Reader *reader, const Node *node, const Tensor *tensor, Fill *fill) {
    int64_t count = shape_count(&tensor->shape);
    *fill = (Fill){FILL_DISTINCT, .integers = {0, count - 1}, .element_count = count};
    return holds_indices(reader, node, tensor, count - 1);
}

static bool read_distinct(Reader *reader, const Node *node, const Tensor *tensor, Fill *fill) {
    const Node *pair = node_get(node, "distinct");
    if (!holds_indices(reader, node, tensor, 0) ||
        !read_integers(reader, pair, tensor->dtype, fill))
        return false;
    const int64_t *ends = fill->integers;
    if (ends[1] > 1LL << 53 || ends[0] < -(1LL << 53) ||
        (tensor->dtype == OPSPEC_U64 && ends[1] < 0))
        return refuse(reader, pair, "the ends of \"distinct\" must lie within 2^53 of 0");
    bool is_by_row = node_is_word(node_get(node, "within"), "row");
    fill->kind = FILL_DISTINCT;
    fill->element_count = is_by_row ? row_length(tensor) : shape_count(&tensor->shape);
    int64_t choices = ends[1] - ends[0] + 1;
    if (fill->element_count <= choices)
        return true;
    REJECT(reader->store, pair,
           "%s%s has %" PRId64 " elements, but this range only %" PRId64 " numbers%s",
           is_by_row ? "a row of " : "", tensor->name, fill->element_count, choices,
           row_length(tensor) <= choices
               ? "; if only each row must have none twice, add within: row"
               : "");
    return false;
}

// `offsets` or `lengths`, whose value is `end`.
static bool read_sizes(Reader *reader, const Node *node, const Node *end, const Tensor *tensor,
                       Fill *fill) {
    const Node *written = node_get(node, "least");
    int64_t least = 0, most = 0;
    if (!node_to_integer(end, &most) || most < 0)
        return refuse(reader, end, "this must be a whole number, 0 or more");
    if (written && (!node_to_integer(written, &least) || least < 0 || least > most))
        return refuse(reader, written, "\"least\" must lie between 0 and the fill's own number");
    fill->integers[0] = least;
    fill->integers[1] = most;
    if (!holds_indices(reader, node, tensor, most))
        return false;
    if (fill->kind == FILL_LENGTHS)
        return true;
    int64_t groups = row_length(tensor) - 1;
    if (!tensor->shape.rank || groups < (most > 0))
        return refuse(reader, node,
                      "offsets need one element for each group and one more, along the last axis");
    if (least == 0 || groups <= most / least)
        return true;
    REJECT(reader->store, written,
           "%" PRId64 " groups of at least %" PRId64 " are more than %" PRId64, groups, least,
           most);
    return false;
}

// The one key of the map that names a kind of fill, or NULL.
static const Node *kind_key(const Node *map) {
    const Node *found = NULL;
    for (int i = 0; i < map->count; i++) {
        const Node *key = node_key(map, i);
        if (!node_given(node_value(map, i)) || node_is_word(key, "within") ||
            node_is_word(key, "least"))
            continue;
        if (found)
            return NULL;
        found = key;
    }
    return found;
}

bool tensor_read_fill(Reader *reader, const Node *node, const Tensor *tensor, Recipe *recipe) {
    Fill *fill = &recipe->fill;
    Dtype dtype = tensor->dtype;
    recipe->kind = RECIPE_FILL;
    if (node_is_word(node, "permutation"))
        return read_permutation(reader, node, tensor, fill);
    if (node->kind == NODE_SCALAR) {
        fill->kind = FILL_SPECIAL;
        return true;
    }
    const Node *key = kind_key(node);
    if (!key)
        return refuse(reader, node, "a fill is of exactly one kind, such as {uniform: [0, 1]}");
    const Node *value = key + 1;
    bool is_distinct = node_is_word(key, "distinct"), is_offsets = node_is_word(key, "offsets"),
         has_sizes = is_offsets || node_is_word(key, "lengths");
    if ((!is_distinct && !tensor_refuse_keys(reader, node, "within", "is only for \"distinct\"")) ||
        (!has_sizes &&
         !tensor_refuse_keys(reader, node, "least", "is only for \"offsets\" and \"lengths\"")))
        return false;
    if (is_distinct)
        return read_distinct(reader, node, tensor, fill);
    if (has_sizes) {
        fill->kind = is_offsets ? FILL_OFFSETS : FILL_LENGTHS;
        return read_sizes(reader, node, value, tensor, fill);
    }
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
