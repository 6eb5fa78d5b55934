#include "spec/tensors.h"

#include <stdlib.h>

#include "spec/number.h"

typedef struct Entry {
    int32_t row, column;
    int written; // its place in the spec's list
} Entry;

static int compare_rows(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->written - b->written;
}

static bool read_pattern(Reader *reader, const Node *node, Tensor *tensor, Pattern *pattern) {
    const Node *density = node_get(node, "density"), *duplicates = node_get(node, "duplicates");
    *pattern =
        (Pattern){.is_drawn = true, .shuffled = node_is_word(node_get(node, "order"), "shuffled")};
    node_to_flag(duplicates, &pattern->duplicates);
    if (!node_to_real(density, &pattern->density) ||
        !(pattern->density >= 0 && pattern->density <= 1)) {
        REJECT(reader->store, density ? density : node,
               "a sparse tensor needs \"indices\", or a \"density\" from 0 to 1");
        return false;
    }
    tensor->sparse->count = pattern_count(pattern, &tensor->shape);
    if (tensor->sparse->count <= INT32_MAX)
        return true;
    REJECT(reader->store, density, "this gives more than the limit of 2^31 - 1 entries");
    return false;
}

static Entry *read_entries(Reader *reader, const Node *indices, const Shape *shape) {
    Entry *entries = ARENA_NEW(reader->arena, Entry, indices->count + 1);
    for (int i = 0; i < indices->count; i++) {
        const Node *pair = indices->items[i].items;
        int64_t row, column;
        if (!read_integer(reader, &pair[0], "a row", 0, shape->sizes[0] - 1, &row) ||
            !read_integer(reader, &pair[1], "a column", 0, shape->sizes[1] - 1, &column))
            return NULL;
        entries[i] = (Entry){(int32_t)row, (int32_t)column, i};
    }
    return entries;
}

// CSR needs each row's entries together. Written values move with them.
static void place_entries(Arena *arena, Entry *entries, Tensor *tensor, Recipe *recipe) {
    Sparse *sparse = tensor->sparse;
    size_t count = (size_t)sparse->count, size = (size_t)dtype_info(tensor->dtype)->size;
    if (sparse->format == OPSPEC_CSR)
        qsort(entries, count, sizeof *entries, compare_rows);
    sparse->rows = ARENA_NEW(arena, int32_t, count + 1);
    sparse->columns = ARENA_NEW(arena, int32_t, count + 1);
    const char *written = recipe->values;
    char *values = written ? arena_alloc(arena, count + 1, size) : NULL;
    recipe->values = values;
    for (size_t i = 0; i < count; i++) {
        sparse->rows[i] = entries[i].row;
        sparse->columns[i] = entries[i].column;
        if (values)
            memcpy(values + i * size, written + (size_t)entries[i].written * size, size);
    }
}

bool tensor_read_sparse(Reader *reader, const Node *node, Tensor *tensor, Recipe *recipe) {
    const Node *sparse = node_get(node, "sparse"), *indices = node_get(sparse, "indices");
    const Shape *shape = &tensor->shape;
    if (!tensor_refuse_keys(reader, node, "set layout file key", "cannot go with \"sparse\""))
        return false;
    if (shape->rank != 2 || MAX(shape->sizes[0], shape->sizes[1]) > INT32_MAX) {
        REJECT(reader->store, node, "a sparse tensor needs a \"shape\" of two sizes below 2^31");
        return false;
    }
    tensor->sparse = ARENA_NEW(reader->arena, Sparse, 1);
    tensor->sparse->format =
        node_is_word(node_get(sparse, "format"), "csr") ? OPSPEC_CSR : OPSPEC_COO;
    if (!indices)
        return tensor_refuse_keys(reader, node, "values", "need \"indices\" to stand at") &&
               read_pattern(reader, sparse, tensor, &recipe->pattern) &&
               tensor_read_data(reader, node, true, tensor, recipe);

    if (!tensor_refuse_keys(reader, sparse, "density order duplicates",
                            "cannot go with \"indices\""))
        return false;
    tensor->sparse->count = indices->count;
    Entry *entries = read_entries(reader, indices, shape);
    if (!entries || !tensor_read_data(reader, node, true, tensor, recipe))
        return false;
    place_entries(reader->arena, entries, tensor, recipe);
    return true;
}
