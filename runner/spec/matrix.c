#include "spec/matrix.h"

#include <ctype.h>
#include <strings.h>

#include <xxhash.h>

#include "spec/grammar.h"
#include "spec/label.h"
#include "spec/number.h"
#include "spec/outline.h"
#include "spec/paths.h"
#include "spec/slips.h"
#include "spec/tree.h"

enum { WORTH_SHARING = 16 };

size_t name_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = 0;
    while (isalnum(bytes[length]) || bytes[length] == '_' || bytes[length] >= 0x80)
        length++;
    return length;
}

static void read_range(Store *store, const Node *node, Axis *axis) {
    const Node *step = node_get(node, "step");
    int64_t to, span;
    axis->is_range = true;
    axis->step = 1;
    axis->values.position = node->position;
    node_to_integer(step, &axis->step);
    if (!node_to_integer(node_get(node, "from"), &axis->from) ||
        !node_to_integer(node_get(node, "to"), &to))
        REJECT(store, node, "a range needs \"from\" and \"to\"");
    else if (axis->step == 0)
        REJECT(store, step, "a range's step cannot be 0");
    else if (__builtin_sub_overflow(to, axis->from, &span) || span == INT64_MAX ||
             span <= -INT64_MAX)
        REJECT(store, node, "the range is too long to count");
    else if (span && (span < 0) != (axis->step < 0))
        diagnostic_hint(REJECT(store, node, "the range is empty"),
                        "its step leads away from \"to\"");
    else
        axis->count = span / axis->step + 1;
}

static const Node *find_reference(const Node *node) {
    for (size_t i = 0; node->kind != NODE_SCALAR; i++)
        if (node->items[i].has_reference)
            return find_reference(&node->items[i]);
    return node;
}

static void read_list(Store *store, const Node *list, Axis *axis) {
    axis->values = *list;
    if (list->count == 0)
        REJECT(store, list, "the axis %s has no values", node_quote(axis->key).text);
    else
        axis->count = list->count;
}

static bool refuse_references(Store *store, const Node *node) {
    if (node->has_reference)
        diagnostic_hint(REJECT(store, find_reference(node), "an axis cannot refer to another"),
                        "values that move together are maps in one list");
    return node->has_reference;
}

// The list in an axis's file. Each file is read once, however many cases name it.
static const Node *read_axis_file(Store *store, const Node *name, const char *folder) {
    const char *path = path_permitted(store, folder, name);
    if (!path)
        return NULL;
    if (!path_is_quotable(path)) {
        REJECT(store, name, "an axis's file must end in .yaml, .yml or .json");
        return NULL;
    }
    Node *documents = table_find_text(&store->axis_files, path);
    if (!documents) {
        documents = ARENA_NEW(&store->arena, Node, 1);
        *table_place_text(&store->axis_files, &store->arena, path) = documents;
        if (!tree_read(store, path_shown(store, path), documents))
            return NULL;
    }
    if (documents->kind == NODE_NULL)
        return NULL;
    const Node *list = documents->items;
    if (documents->count != 1 || list->kind != NODE_LIST) {
        REJECT(store, name, "%s must hold one list, of the axis's values", node_quote(name).text);
        return NULL;
    }
    if (refuse_references(store, list) || !store_repeat(store, name, node_weight(documents)))
        return NULL;
    return list;
}

static void read_axis(Store *store, const Node *node, const char *folder, Axis *axis) {
    const char *name = axis->key->text;
    if (!name[0] || isdigit((unsigned char)name[0]) || name[name_length(name)]) {
        slip_explain(REJECT(store, axis->key,
                            "%s cannot name an axis: use letters, digits and \"_\"",
                            node_quote(axis->key).text),
                     axis->key, NULL);
        return;
    }
    if (refuse_references(store, node) || !outline_plain(store, name, node, &axis_form))
        return;
    const Node *file = node_get(node, "file");
    if (file && node->count > 1) {
        REJECT(store, node, "an axis is a range or a file, not both");
        return;
    }
    const Node *values = file ? read_axis_file(store, file, folder) : node;
    if (node_is(values, NODE_LIST))
        read_list(store, values, axis);
    else if (values)
        read_range(store, values, axis);
}

void matrix_read(Store *store, const Node *node, const char *folder, Matrix *matrix) {
    *matrix = (Matrix){.axes = ARENA_NEW(&store->arena, Axis, node_entries(node)), .size = 1};
    if (node && node->kind != NODE_MAP)
        REJECT(store, node, "\"matrix\" must be a map of axes, not %s", node_quote(node).text);
    for (int i = 0; i < node_entries(node); i++) {
        Axis *axis = &matrix->axes[matrix->axis_count++];
        axis->key = node_key(node, i);
        *table_place_text(&matrix->by_name, &store->arena, axis->key->text) = axis;
        read_axis(store, node_value(node, i), folder, axis);
        if (__builtin_mul_overflow(matrix->size, axis->count, &matrix->size)) {
            REJECT(store, axis->key, "with this axis the matrix has over 2^63 combinations");
            matrix->size = 0;
        }
    }
}

// The slot that has this label, or else the free one for it. A Table would take ten times the
// memory, which counts for an axis of millions.
static int *find_slot(const Axis *axis, const char *label) {
    size_t size = 2 * (size_t)axis->count + 1, i = XXH3_64bits(label, strlen(label)) % size;
    while (axis->slots[i] && strcmp(axis->labels[axis->slots[i] - 1], label) != 0)
        i = (i + 1) % size;
    return &axis->slots[i];
}

static void reject_twin(Store *store, const Axis *axis, int64_t choice) {
    const Node *value = &axis->values.items[choice];
    Node label = {.position = value->position, .kind = NODE_SCALAR, .text = axis->labels[choice]};
    Diagnostic *error = REJECT(store, value, "two values of the axis %s show as %s in ids",
                               node_quote(axis->key).text, node_quote(&label).text);
    diagnostic_hint(error,
                    value->kind == NODE_MAP ? "give each its own \"name\"" : "remove one of them");
}

// Cases that share a list of values share its labels.
static void label_values(Store *store, Axis *axis) {
    const void *key = axis->values.items;
    const Axis *earlier = table_find(&store->labels, (const void *)&key, sizeof key);
    if (earlier) {
        axis->labels = earlier->labels;
        axis->slots = earlier->slots;
        return;
    }
    long errors = store_errors(store);
    axis->labels = ARENA_NEW(&store->arena, const char *, axis->count);
    axis->slots = ARENA_NEW(&store->arena, int, 2 * axis->count + 1);
    for (int i = 0; i < axis->count; i++) {
        axis->labels[i] = label_of(&axis->values.items[i], &store->arena);
        int *slot = find_slot(axis, axis->labels[i]);
        if (*slot)
            reject_twin(store, axis, i);
        else
            *slot = i + 1;
    }
    if (axis->count >= WORTH_SHARING && store_errors(store) == errors)
        *table_place(&store->labels, &store->arena, (const void *)&key, sizeof key) = axis;
}

void matrix_label(Store *store, Matrix *matrix) {
    for (int i = 0; i < matrix->axis_count; i++)
        if (!matrix->axes[i].is_range)
            label_values(store, &matrix->axes[i]);
}

Axis *matrix_find(const Matrix *matrix, const char *name, size_t length) {
    return table_find(&matrix->by_name, name, length);
}

void matrix_suggest(const Matrix *matrix, Suggestion *suggestion) {
    for (int i = 0; i < matrix->axis_count; i++)
        suggest(suggestion, matrix->axes[i].key->text);
}

void combination_seek(Combination *combination, int64_t number) {
    const Matrix *matrix = combination->matrix;
    for (int i = matrix->axis_count - 1; i >= 0; i--) {
        int64_t count = matrix->axes[i].count, rest = number < count ? 0 : number / count;
        combination->choices[i] = number - rest * count;
        number = rest;
    }
}

const char *axis_label(const Axis *axis, int64_t choice, Arena *arena) {
    if (!axis->is_range)
        return axis->labels[choice];
    return node_of_integer(axis_integer(axis, choice), axis->values.position, arena).text;
}

int64_t axis_find(const Axis *axis, const char *label) {
    if (!axis->is_range)
        return *find_slot(axis, label) - 1;
    int64_t value, span;
    if (!node_to_integer(&(Node){.kind = NODE_SCALAR, .text = label}, &value) ||
        __builtin_sub_overflow(value, axis->from, &span) || span == INT64_MIN || span % axis->step)
        return -1;
    int64_t choice = span / axis->step;
    return choice >= 0 && choice < axis->count ? choice : -1;
}

bool axis_same_text(const Axis *axis, const char *a, const char *b) {
    if (!axis->is_enumerated)
        return strcmp(a, b) == 0;
    if (strcasecmp(a, b) == 0)
        return true;
    Dtype dtype = dtype_parse(a);
    return dtype && dtype == dtype_parse(b);
}

static bool same_scalar(const Axis *axis, const char *text, const Node *wanted) {
    Node value = {.kind = NODE_SCALAR, .text = text};
    bool flags[2];
    Number a, b;
    if (axis_same_text(axis, text, wanted->text))
        return true;
    if (node_to_flag(&value, &flags[0]) && node_to_flag(wanted, &flags[1]))
        return flags[0] == flags[1];
    return number_parse(text, &a) && number_parse(wanted->text, &b) && a.real == b.real &&
           a.imaginary == b.imaginary && a.magnitude == b.magnitude;
}

static bool value_matches(const Axis *axis, const Node *value, const char *label,
                          const Node *wanted);

// A list means any of its items, but a list of numbers against a list means that very list.
static bool list_matches(const Axis *axis, const Node *value, const char *label,
                         const Node *wanted) {
    bool is_list = value->kind == NODE_LIST;
    bool is_equal = is_list && value->count == wanted->count;
    for (int i = 0; i < wanted->count; i++) {
        const Node *item = &wanted->items[i];
        double number;
        is_equal = is_equal && value_matches(axis, &value->items[i], NULL, item);
        if (!(is_list && node_to_real(item, &number)) && value_matches(axis, value, label, item))
            return true;
    }
    return is_equal;
}

static bool value_matches(const Axis *axis, const Node *value, const char *label,
                          const Node *wanted) {
    if (wanted->kind == NODE_LIST)
        return list_matches(axis, value, label, wanted);
    if (wanted->kind == NODE_SCALAR) {
        const char *text = node_text(value->kind == NODE_MAP ? node_get(value, "name") : value);
        return (text || label) && same_scalar(axis, text ? text : label, wanted);
    }
    for (int i = 0; i < node_entries(wanted); i++) {
        const Node *key = node_find(value, node_key(wanted, i)->text);
        if (!key || !value_matches(axis, key + 1, NULL, node_value(wanted, i)))
            return false;
    }
    return value->kind == wanted->kind;
}

bool axis_matches(const Axis *axis, int64_t choice, const Node *wanted) {
    if (!axis->is_range)
        return value_matches(axis, &axis->values.items[choice], axis->labels[choice], wanted);
    int64_t value;
    for (int i = 0; i < node_length(wanted); i++)
        if (node_to_integer(node_item(wanted, i), &value) && value == axis_integer(axis, choice))
            return true;
    return false;
}
