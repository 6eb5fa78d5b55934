#include "spec/batch.h"

#include <inttypes.h>

#include "spec/number.h"
#include "tensor/packing.h"

static bool is_gradient(const Case *test_case, const Operand *operand) {
    return operand->role == ROLE_DY ||
           (operand->role == ROLE_OUTPUT && test_case->problem.backward);
}

// A gradient has the batch axis of the tensor that it belongs to, and so goes by that one's name.
static const char *forward_name(const Case *test_case, const Operand *operand) {
    return operand->tensor.name + is_gradient(test_case, operand);
}

// The name of a list stands for all its items.
static bool covers(const char *given, const char *name) {
    size_t length = strlen(given);
    return strncmp(given, name, length) == 0 && (!name[length] || name[length] == '[');
}

static bool is_known(const Case *test_case, const char *name) {
    const PortDecl *sides[] = {test_case->problem.op->inputs, test_case->problem.op->outputs};
    for (size_t side = 0; side < LENGTH(sides); side++)
        for (const PortDecl *port = sides[side]; port->name; port++)
            if (strcmp(port->name, name) == 0)
                return true;
    for (int i = 0; i < test_case->operand_count; i++)
        if (strcmp(forward_name(test_case, &test_case->operands[i]), name) == 0)
            return true;
    return false;
}

// The forward name that a key means, or NULL and an error.
static const char *read_name(Reader *reader, const Node *key) {
    const Case *test_case = reader->test_case;
    const Operator *op = test_case->problem.op;
    const char *name = key->text;
    if (is_known(test_case, name))
        return name;
    if (name[0] == 'd' && is_known(test_case, name + 1))
        return name + 1;
    if (strcmp(name, "dy") == 0 && !op->outputs[1].name)
        return op->outputs->name;
    Text known = {0};
    for (int i = 0; i < test_case->operand_count; i++)
        text_format(&known, " %s", test_case->operands[i].tensor.name);
    diagnostic_hint(REJECT(reader->store, key, "the case has no tensor %s", node_quote(key).text),
                    "it has:%s", text_string(&known));
    text_free(&known);
    return NULL;
}

// False after an error.
static bool set_axis(Reader *reader, const Node *value, int index, int *axes, BatchAxes *batch) {
    const Operand *operand = &reader->test_case->operands[index];
    const Tensor *tensor = &operand->tensor;
    int rank = tensor->shape.rank;
    int64_t axis = 0;
    node_to_integer(value, &axis);
    if (axis < -rank || axis >= rank) {
        REJECT(reader->store, value, "%s has the shape %s, and so no axis %" PRId64, tensor->name,
               shape_text(&tensor->shape).text, axis);
        return false;
    }
    axis += axis < 0 ? rank : 0;
    int64_t rows = tensor->shape.sizes[axis];
    if (tensor->sparse || layout_may_overlap(&operand->layout, &tensor->shape)) {
        REJECT(reader->store, value, "%s cannot be taken apart into rows, since %s", tensor->name,
               tensor->sparse ? "it is sparse" : "its elements overlap");
    } else if (axes[index] != NO_BATCH_AXIS && axes[index] != axis) {
        REJECT(reader->store, value, "%s has the batch axis %d already", tensor->name, axes[index]);
    } else if (batch->entries.count && rows != batch->rows) {
        REJECT(reader->store, value,
               "the batch axes disagree: axis %" PRId64 " of %s has the size %" PRId64
               ", but {%s} has %" PRId64,
               axis, tensor->name, rows, batch->entries.items[0], batch->rows);
    } else {
        axes[index] = (int)axis;
        batch->rows = rows;
        return true;
    }
    return false;
}

// A name that this case lacks is passed over, as an axis may leave out an optional tensor.
static bool read_entry(Reader *reader, const Node *key, int *axes, BatchAxes *batch) {
    const Case *test_case = reader->test_case;
    const char *name = read_name(reader, key);
    bool is_used = false;
    for (int i = 0; name && i < test_case->operand_count; i++) {
        if (!covers(name, forward_name(test_case, &test_case->operands[i])))
            continue;
        if (!set_axis(reader, key + 1, i, axes, batch))
            return false;
        const char *quote = strchr(name, '[') ? "\"" : "";
        if (!is_used)
            strings_add(&batch->entries, reader->arena,
                        arena_format(reader->arena, "%s%s%s: %s", quote, name, quote, key[1].text));
        is_used = true;
    }
    return name;
}

static bool check_sides(Reader *reader, const Node *map, const int *axes) {
    const Case *test_case = reader->test_case;
    bool has_input = false, has_output = false;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        if (operand->shares != NOT_SHARED && axes[i] != axes[operand->shares]) {
            REJECT(reader->store, map, "%s and %s share memory, so they need the same batch axis",
                   test_case->operands[operand->shares].tensor.name, operand->tensor.name);
            return false;
        }
        has_input |= axes[i] != NO_BATCH_AXIS && operand->role != ROLE_OUTPUT;
        has_output |=
            axes[i] != NO_BATCH_AXIS && operand->role == ROLE_OUTPUT && !operand->is_unwanted;
    }
    if (!has_input || !has_output)
        diagnostic_hint(REJECT(reader->store, map,
                               "\"batch_invariant\" gives no %s of this case a batch axis",
                               !has_input                    ? "input"
                               : test_case->problem.backward ? "gradient"
                                                             : "output"),
                        "name each input and output that has one, as in {x: 0, y: 0}");
    return has_input && has_output;
}

// Kernels have a method for each few rows, change it at powers of two, and treat the last rows of a
// tile apart. A small case can afford batches that are many times its own.
static void choose_sizes(const Case *test_case, BatchAxes *batch) {
    enum { CHEAP_BYTES = 16 << 20, CHEAP_ROWS = 513 };
    static const int64_t usual[] = {1,  2,  3,   4,   5,   6,   7,   8,    9,    10,  11,
                                    12, 13, 14,  15,  16,  17,  24,  32,   33,   48,  64,
                                    65, 96, 128, 129, 256, 257, 513, 1024, 2049, 4096};
    double bytes = 0;
    for (int i = 0; i < test_case->operand_count; i++)
        bytes += (double)tensor_bytes(&test_case->operands[i].tensor);
    int64_t rows = batch->rows;
    int64_t most =
        MAX(2 * rows, (int64_t)MIN(CHEAP_ROWS, (double)rows * CHEAP_BYTES / (bytes + 1)));
    const int64_t near[] = {rows / 2, rows - 1, rows, rows + 1, 2 * rows};
    for (int64_t last = 0, next; last < most; last = next) {
        next = INT64_MAX;
        for (size_t i = 0; i < LENGTH(usual) + LENGTH(near); i++) {
            int64_t size = i < LENGTH(usual) ? usual[i] : near[i - LENGTH(usual)];
            next = size > last ? MIN(next, size) : next;
        }
        if (next <= most)
            batch->sizes[batch->size_count++] = next;
    }
}

Case *batch_case(const Case *test_case, const BatchAxes *batch, int64_t rows, Arena *arena) {
    Case *resized = case_copy(test_case, arena);
    for (int i = 0; i < resized->operand_count; i++) {
        Operand *operand = &resized->operands[i];
        if (batch->axes[i] == NO_BATCH_AXIS)
            continue;
        Shape shape = operand->tensor.shape;
        operand->tensor.shape.sizes[batch->axes[i]] = rows;
        operand->tensor.data = NULL;
        if (!shape_is_valid(&operand->tensor.shape) ||
            !layout_resize(&operand->layout, &shape, batch->axes[i], rows))
            return NULL;
    }
    return resized;
}

static bool check_results(const Problem *problem, const Inference *call, Text *why) {
    Tensor *const *results = problem->backward ? problem->dy : problem->out;
    int count = MIN(problem->backward ? problem->dy_count : problem->out_count, call->out_count);
    for (int slot = 0; slot < count; slot++) {
        const Shape *inferred = &call->out[slot].shape;
        if (results[slot] && !shape_equal(&results[slot]->shape, inferred)) {
            text_format(why, "%s would have the shape %s, not %s", results[slot]->name,
                        shape_text(inferred).text, shape_text(&results[slot]->shape).text);
            return false;
        }
    }
    return true;
}

// Whether the operator takes the resized case, and gives its outputs the shapes that they have.
static bool is_valid(const Case *resized, Arena *arena, Text *why) {
    const Problem *problem = &resized->problem;
    for (int i = 0; i < resized->operand_count; i++) {
        const Operand *operand = &resized->operands[i];
        Shape both;
        if (operand->role == ROLE_STEP &&
            !(shape_broadcast(&operand->tensor.shape, &problem_result(problem)->shape, &both) &&
              shape_equal(&both, &problem_result(problem)->shape))) {
            text_format(why, "%s would not fit the output", operand->tensor.name);
            return false;
        }
        if (operand->layout.packing &&
            !packing_fits(operand->layout.packing, &operand->tensor,
                          packing_find_scales(resized->operands, resized->operand_count, i), why))
            return false;
    }
    if (!problem->op->infer)
        return true;
    Inference call = {problem->attrs, problem->in, problem->in_count, .arena = arena,
                      .op = problem->op};
    for (const PortDecl *port = problem->op->outputs; port->name; port++)
        *ARENA_PUSH(arena, call.out, call.out_count) =
            (Tensor){port->name, port->fixed ? port->fixed : resized->operands->tensor.dtype};
    bool is_taken = problem->op->infer(&call);
    text_add(why, text_string(&call.why));
    text_free(&call.why);
    return is_taken && check_results(problem, &call, why);
}

static bool check_sizes(Reader *reader, const Node *map, const BatchAxes *batch) {
    Arena arena = {0};
    Text why = {0};
    bool is_right = true;
    for (int i = 0; is_right && i < batch->size_count; i++) {
        const Case *resized = batch_case(reader->test_case, batch, batch->sizes[i], &arena);
        is_right = resized && is_valid(resized, &arena, &why);
        if (!is_right)
            diagnostic_hint(
                REJECT(reader->store, map, "these axes do not make a batch of %" PRId64 ": %s",
                       batch->sizes[i], resized ? text_string(&why) : "a layout does not allow it"),
                "name the batch axis of each input and output that has one, and of no other");
        arena_reset(&arena);
    }
    arena_free(&arena);
    text_free(&why);
    return is_right;
}

// Empty tensors may have any number of rows, which must not be gone through.
static bool has_bits_to_compare(const Case *test_case, const int *axes) {
    for (int i = 0; i < test_case->operand_count; i++)
        if (axes[i] != NO_BATCH_AXIS && test_case->operands[i].role == ROLE_OUTPUT &&
            tensor_count(&test_case->operands[i].tensor))
            return true;
    return false;
}

const BatchAxes *batch_read(Reader *reader, const Node *map) {
    const Case *test_case = reader->test_case;
    if (test_case->invalid || !test_case->problem.out)
        return NULL;
    BatchAxes *batch = ARENA_NEW(reader->arena, BatchAxes, 1);
    int *axes = ARENA_NEW(reader->arena, int, test_case->operand_count);
    for (int i = 0; i < test_case->operand_count; i++)
        axes[i] = NO_BATCH_AXIS;
    batch->axes = axes;
    for (int i = 0; i < node_entries(map); i++)
        if (node_given(node_value(map, i)) && !read_entry(reader, node_key(map, i), axes, batch))
            return NULL;
    if (!check_sides(reader, map, axes) || !has_bits_to_compare(test_case, axes))
        return NULL;
    choose_sizes(test_case, batch);
    return check_sizes(reader, map, batch) ? batch : NULL;
}
