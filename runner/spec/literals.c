#include "spec/literals.h"

#include <inttypes.h>

#include "spec/number.h"
#include "spec/paths.h"
#include "spec/slips.h"

// Shorter lists are converted again sooner than looked up.
enum { WORTH_KEEPING = 16 };

static bool integer_fits(const Number *number, Dtype dtype) {
    int bits = dtype == OPSPEC_BOOL ? 1 : dtype_bits(dtype);
    if (!number->is_whole)
        return false;
    if (dtype & DTYPES_SIGNED)
        return (number->magnitude - number->is_negative) >> (bits - 1) == 0;
    return !number->is_negative && number->magnitude >> (bits - 1) <= 1;
}

static bool real_fits(const Number *number, Dtype dtype) {
    return (!number->is_complex || dtype & DTYPES_COMPLEX) && !dtype_lacks(dtype, number->real);
}

bool literal_store(Store *store, const Node *node, Dtype dtype, void *data, int64_t index) {
    Number number;
    bool flag;
    if (!node_text(node) || !number_parse(node->text, &number)) {
        if (!node_to_boolean(node, &flag)) {
            slip_explain(REJECT(store, node, "expected a number, not %s", node_quote(node).text),
                         node, NULL);
            return false;
        }
        number = (Number){.real = flag, .is_whole = true, .magnitude = flag};
    }
    const DtypeInfo *info = dtype_info(dtype);
    if (!(info->precision ? real_fits : integer_fits)(&number, dtype)) {
        REJECT(store, node, "%s cannot hold %s", info->name, node_quote(node).text);
        return false;
    }
    int64_t bits = (int64_t)(number.is_negative ? -number.magnitude : number.magnitude);
    if (info->precision)
        dtype_store(dtype, data, index * info->parts, info->parts,
                    (const double[]){number.real, number.imaginary});
    else
        dtype_store_integers(dtype, data, index, 1, &bits);
    return true;
}

// Checks that every list at one depth is as long as the first. Only then is the shape real, and
// its count within the size of the tree.
static bool check_nesting(Store *store, const Node *node, const Shape *shape, int depth) {
    if (depth == shape->rank)
        return true;
    if (node->kind != NODE_LIST || node->count != shape->sizes[depth]) {
        REJECT(store, node,
               "the values are ragged: this must be a list of %" PRId64 " like the first",
               shape->sizes[depth]);
        return false;
    }
    for (int i = 0; depth + 1 < shape->rank && i < node->count; i++)
        if (!check_nesting(store, &node->items[i], shape, depth + 1))
            return false;
    return true;
}

static bool find_shape(Store *store, const Node *values, Shape *shape) {
    *shape = (Shape){0};
    for (const Node *node = values; node_is(node, NODE_LIST); node = node->items) {
        if (shape->rank == MAX_RANK) {
            REJECT(store, node, "the values are nested deeper than the limit of 8 axes");
            return false;
        }
        shape->sizes[shape->rank++] = node->count;
    }
    return check_nesting(store, values, shape, 0);
}

static bool convert(Store *store, const Node *node, int rank, Dtype dtype, void *data,
                    int64_t *next) {
    if (rank == 0)
        return literal_store(store, node, dtype, data, (*next)++);
    for (int i = 0; i < node->count; i++)
        if (!convert(store, &node->items[i], rank - 1, dtype, data, next))
            return false;
    return true;
}

static bool fit_shape(Store *store, const Node *node, const Shape *found, bool has_shape,
                      Tensor *tensor) {
    if (!has_shape) {
        tensor->shape = *found;
        return true;
    }
    bool is_flat = found->rank <= 1;
    if (is_flat ? shape_count(found) == tensor_count(tensor)
                : !tensor->sparse && shape_equal(found, &tensor->shape))
        return true;
    if (tensor->sparse)
        REJECT(store, node, "%s has %" PRId64 " entries, so it takes a flat list of as many values",
               tensor->name, tensor_count(tensor));
    else if (is_flat)
        REJECT(store, node, "%s has the shape %s, so it takes %" PRId64 " values, not %" PRId64,
               tensor->name, shape_text(&tensor->shape).text, tensor_count(tensor),
               shape_count(found));
    else
        REJECT(store, node, "%s has the shape %s, but these values have %s", tensor->name,
               shape_text(&tensor->shape).text, shape_text(found).text);
    return false;
}

typedef struct Literals {
    Shape shape;
    void *data;
} Literals;

// `data` is NULL after an error.
static Literals parse_literals(Reader *reader, const Node *values, Dtype dtype, bool *is_kept) {
    Store *store = reader->store;
    Literals literals = {0};
    if (!find_shape(store, values, &literals.shape))
        return literals;
    int64_t count = shape_count(&literals.shape), next = 0;
    *is_kept &= count >= WORTH_KEEPING;
    void *data = arena_alloc(*is_kept ? &store->arena : reader->arena, (size_t)count + 1,
                             (size_t)dtype_info(dtype)->size);
    if (convert(store, values, literals.shape.rank, dtype, data, &next))
        literals.data = data;
    return literals;
}

// A long list is read once for all combinations, even if it is wrong.
static Literals find_literals(Reader *reader, const Node *values, Dtype dtype) {
    Store *store = reader->store;
    uintptr_t key[] = {(uintptr_t)values->items, dtype};
    bool is_kept = !values->is_transient;
    const Literals *known = is_kept ? table_find(&store->literals, key, sizeof key) : NULL;
    if (known) {
        store->diagnostics->raised += !known->data;
        return *known;
    }
    Literals literals = parse_literals(reader, values, dtype, &is_kept);
    if (is_kept)
        *table_place(&store->literals, &store->arena, key, sizeof key) =
            arena_copy(&store->arena, &literals, sizeof literals);
    return literals;
}

bool literals_read(Reader *reader, const Node *values, bool has_shape, Tensor *tensor,
                   Recipe *recipe) {
    Literals literals = find_literals(reader, values, tensor->dtype);
    if (!literals.data)
        return false;
    recipe->kind = RECIPE_VALUES;
    recipe->values = literals.data;
    return fit_shape(reader->store, values, &literals.shape, has_shape, tensor);
}

static const NpyFile *open_file(Reader *reader, const Node *name) {
    Store *store = reader->store;
    const char *key = arena_format(reader->arena, "%s/%s", reader->template->folder, name->text);
    NpyFile *file = table_find_text(&store->npy_files, key);
    const char *path = file ? NULL : path_permitted(store, reader->template->folder, name);
    if (!path)
        return file;
    file = ARENA_NEW(&store->arena, NpyFile, 1);
    Text why = {0};
    bool is_open = npy_open(path, file, &why);
    if (is_open)
        *table_place_text(&store->npy_files, &store->arena, key) = file;
    else
        REJECT(store, name, "cannot read %s: %s", node_quote(name).text, text_string(&why));
    text_free(&why);
    return is_open ? file : NULL;
}

bool literals_open(Reader *reader, const Node *name, bool has_shape, Tensor *tensor,
                   Recipe *recipe) {
    const NpyFile *file = open_file(reader, name);
    const DtypeInfo *info = dtype_info(tensor->dtype);
    if (!file)
        return false;
    recipe->kind = RECIPE_FILE;
    recipe->file = file;
    if (!file->dtype && file->item_size != info->size)
        diagnostic_hint(REJECT(reader->store, name,
                               "the file holds untyped items of %d bytes, which cannot be %s",
                               file->item_size, info->name),
                        "give the tensor their dtype");
    else if (file->dtype & DTYPES_COMPLEX && info->parts == 1)
        REJECT(reader->store, name, "%s cannot hold the file's complex numbers", info->name);
    else
        return fit_shape(reader->store, name, &file->shape, has_shape, tensor);
    return false;
}
