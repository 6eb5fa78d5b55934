#include "spec/literals.h"

#include <inttypes.h>

#include "spec/number.h"
#include "spec/paths.h"
#include "spec/slips.h"
#include "tensor/array_file.h"

// Shorter lists are converted again sooner than looked up.
enum { WORTH_KEEPING = 16 };

enum { MOST_KEYS_SHOWN = 12 };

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

// A file is opened once for all combinations, even if it is damaged.
static ArrayFile *open_file(Reader *reader, const Node *name) {
    Store *store = reader->store;
    const char *key = arena_format(reader->arena, "%s/%s", reader->template->folder, name->text);
    ArrayFile *file = table_find_text(&store->array_files, key);
    const char *path = file ? NULL : path_permitted(store, reader->template->folder, name);
    if (path) {
        file = array_file_open(path, &store->arena);
        *table_place_text(&store->array_files, &store->arena, key) = file;
        *table_place_text(&store->data_folders, &store->arena, path_folder(store, path)) = file;
    }
    if (!file || !file->problem)
        return file;
    REJECT(store, name, "cannot read %s: %s", node_quote(name).text, file->problem);
    return NULL;
}

static size_t shared_start(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

// Of many keys, it shows those from the first that starts most like the one that was wanted.
static void list_keys(Diagnostic *error, const ArrayFile *file, const char *wanted) {
    if (!error)
        return;
    int first = 0;
    for (int i = 1; i < file->count; i++)
        if (shared_start(file->arrays[i]->key, wanted) >
            shared_start(file->arrays[first]->key, wanted))
            first = i;
    int shown = MIN(file->count, MOST_KEYS_SHOWN);
    first = MIN(first, file->count - shown);
    Text keys = {0};
    for (int i = first; i < first + shown; i++)
        text_format(&keys, "%s\"%.200s\"", i > first ? ", " : "", file->arrays[i]->key);
    if (shown < file->count)
        text_format(&keys, " and %d more", file->count - shown);
    diagnostic_hint(error, "it has %s", text_string(&keys));
    text_free(&keys);
}

// Without a key, it is the only array, or the one that has the tensor's name.
static const StoredArray *find_array(Reader *reader, const Node *name, const Node *key,
                                     const char *tensor_name) {
    Store *store = reader->store;
    ArrayFile *file = open_file(reader, name);
    if (!file)
        return NULL;
    const char *wanted = key ? key->text : file->count > 1 ? tensor_name : NULL;
    const StoredArray *array = array_file_find(file, wanted);
    if (array && !array->problem)
        return array;
    if (array)
        REJECT(store, key ? key : name, "cannot read \"%.200s\" of %s: %s", array->key,
               node_quote(name).text, array->problem);
    else if (!key)
        list_keys(REJECT(store, name, "%s has no entry \"%s\", so choose one with \"key\"",
                         node_quote(name).text, tensor_name),
                  file, tensor_name);
    else if (file->arrays[0]->key)
        list_keys(
            REJECT(store, key, "%s has no entry %s", node_quote(name).text, node_quote(key).text),
            file, key->text);
    else
        REJECT(store, key, "%s is a .npy file, whose one array has no key", node_quote(name).text);
    return NULL;
}

bool literals_open(Reader *reader, const Node *map, bool has_shape, Tensor *tensor,
                   Recipe *recipe) {
    const Node *name = node_get(map, "file");
    const StoredArray *file = find_array(reader, name, node_get(map, "key"), tensor->name);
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
