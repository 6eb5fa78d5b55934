// Any contraction is a batch of matrix products: the last factor is the right matrix, and the
// product of the others, element by element, is the left one. A gradient is a contraction too.
#include "operator/patch.h"
#include "operator/product.h"
#include "operator/split.h"
#include "ops/einsum/einsum.h"

// A tensor, and how far a step of each label moves in it: 0 if it lacks or broadcasts the label.
typedef struct Factor {
    const Tensor *tensor;
    int64_t strides[LABELS];
} Factor;

// Labels that count as one axis.
typedef struct Axis {
    int count, labels[LABELS];
    int64_t size;
} Axis;

typedef struct Contraction {
    const int64_t *sizes;
    int output;
    Factor result, factors[MOST_OPERANDS];
    int factor_count, left_count;
    Axis batch, rows, columns, depth;
    bool has_stages; // a kernel may multiply what it has added or multiplied already
} Contraction;

typedef struct AxisRange {
    const Axis *axis;
    int64_t first, count;
} AxisRange;

static Factor factor_of(const Tensor *tensor, const Subscripts *subscripts) {
    Factor factor = {tensor};
    for (int axis = 0; axis < subscripts->rank; axis++)
        if (tensor->shape.sizes[axis] > 1)
            factor.strides[subscripts->labels[axis]] +=
                shape_product(&tensor->shape, axis + 1, subscripts->rank);
    return factor;
}

static int64_t offset_of(const Contraction *c, const Factor *factor, const Axis *axis,
                         int64_t index) {
    int64_t offset = 0;
    for (int i = axis->count - 1; i >= 0; i--) {
        int label = axis->labels[i];
        offset += index % c->sizes[label] * factor->strides[label];
        index /= c->sizes[label];
    }
    return offset;
}

// Gives whether they lie side by side.
static bool list_offsets(const Contraction *c, const Factor *factor, AxisRange range,
                         int64_t *offsets) {
    bool are_adjacent = true;
    for (int64_t i = 0; i < range.count; i++) {
        offsets[i] = offset_of(c, factor, range.axis, range.first + i);
        are_adjacent &= offsets[i] == offsets[0] + i;
    }
    return are_adjacent;
}

// The product of the factors from `first` up to `end`, element by element.
static Matrix load(const Contraction *c, int first, int end, int64_t matrix, AxisRange down,
                   AxisRange across, double *panel) {
    int64_t offsets[PANEL_DEPTH];
    double row[PANEL_DEPTH];
    for (int64_t i = 0; i < down.count * across.count; i++)
        panel[i] = 1;
    for (const Factor *factor = c->factors + first; factor < c->factors + end; factor++) {
        const Tensor *tensor = factor->tensor;
        int64_t base = offset_of(c, factor, &c->batch, matrix);
        int64_t run = list_offsets(c, factor, across, offsets) ? across.count : 1;
        for (int64_t i = 0; i < down.count; i++) {
            int64_t start = base + offset_of(c, factor, down.axis, down.first + i);
            for (int64_t j = 0; j < across.count; j += run)
                dtype_load(tensor->dtype, tensor->data, start + offsets[j], run, row + j);
            for (int64_t j = 0; j < across.count; j++)
                panel[i * across.count + j] *= row[j];
        }
    }
    return matrix_dense(panel, down.count, across.count);
}

static void emit_patch(Reference *reference, const Contraction *c, const Product *product,
                       int64_t matrix, AxisRange rows, AxisRange columns) {
    int64_t offsets[PATCH_SIDE], base = offset_of(c, &c->result, &c->batch, matrix);
    double bounds[PATCH_SIDE];
    bool only_moves = c->factor_count == 1 && c->depth.size == 1;
    list_offsets(c, &c->result, columns, offsets);
    for (int64_t i = 0; i < rows.count; i++) {
        int64_t start = base + offset_of(c, &c->result, rows.axis, rows.first + i);
        SumRun run = product_run(product, i * columns.count, columns.count);
        sum_bounds(reference, run, product_traits(&reference->model), bounds);
        for (int64_t j = 0; j < columns.count; j++) {
            // Infinity times a sum is not the sum of its products.
            bool is_unknown = c->has_stages && !is_finite(run.value[j]);
            reference_put(reference, c->output, start + offsets[j],
                          within(run.value[j], is_unknown   ? UNKNOWN
                                               : only_moves ? 0
                                                            : bounds[j]));
        }
    }
}

static AxisRange piece(const Axis *axis, int64_t size, int64_t number) {
    return (AxisRange){axis, number * size, MIN(axis->size - number * size, size)};
}

static void contract_patches(Reference *reference, Part part, const void *context) {
    const Contraction *c = context;
    int64_t most_rows = MIN(c->rows.size, PATCH_SIDE), down = DIVIDE_UP(c->rows.size, PATCH_SIDE);
    int64_t most_columns = MIN(c->columns.size, PATCH_SIDE);
    int64_t across = DIVIDE_UP(c->columns.size, PATCH_SIDE);
    int64_t depth = MIN(c->depth.size, PANEL_DEPTH), panels = DIVIDE_UP(c->depth.size, PANEL_DEPTH);
    Product product = product_new(reference, most_rows, most_columns, panels);
    double *left = REFERENCE_SCRATCH(reference, double, (most_rows + most_columns) * depth);
    double *right = left + most_rows * depth;
    for (int64_t number = part.first; number < part.end; number++) {
        int64_t matrix = number / across / down;
        AxisRange rows = piece(&c->rows, PATCH_SIDE, number / across % down);
        AxisRange columns = piece(&c->columns, PATCH_SIDE, number % across);
        product_reshape(&product, rows.count, columns.count);
        for (int64_t i = 0; i < panels; i++) {
            AxisRange terms = piece(&c->depth, PANEL_DEPTH, i);
            product_add(reference, &product, load(c, 0, c->left_count, matrix, rows, terms, left),
                        load(c, c->left_count, c->factor_count, matrix, terms, columns, right));
            if (reference_expired(reference, terms.count))
                return;
        }
        emit_patch(reference, c, &product, matrix, rows, columns);
    }
}

static void add_label(Contraction *c, int label) {
    int holders = 0;
    for (int i = 0; i < c->factor_count; i++)
        holders += c->factors[i].strides[label] != 0;
    bool is_right = c->left_count < c->factor_count && c->factors[c->left_count].strides[label];
    Axis *axis = !c->result.strides[label] ? &c->depth
                 : !is_right               ? &c->rows
                 : holders == 1            ? &c->columns
                                           : &c->batch;
    c->has_stages |= axis == &c->depth && holders < c->factor_count;
    axis->labels[axis->count++] = label;
    axis->size *= c->sizes[label];
}

static void contract(Reference *reference, Contraction *c, const Subscripts *result) {
    c->result = factor_of(reference->out[c->output], result);
    c->left_count = MAX(c->factor_count - 1, 1);
    c->has_stages = c->factor_count > 2;
    c->batch.size = c->rows.size = c->columns.size = c->depth.size = 1;
    // Those of the result come in its order, so that neighbours are handed over together.
    bool is_added[LABELS] = {false};
    for (int i = 0; i < result->rank + LABELS; i++) {
        int label = i < result->rank ? result->labels[i] : i - result->rank;
        if (c->sizes[label] > 1 && !is_added[label])
            add_label(c, label);
        is_added[label] = true;
    }

    Model model = reference->model;
    if (c->has_stages) {
        reference->model.declared.intermediates =
            (model.declared.intermediates + model.unit) * c->factor_count;
        reference->model.exact_sums = c->factor_count > 2 ? 0 : model.exact_sums;
    }
    reference_split(reference,
                    c->batch.size * DIVIDE_UP(c->rows.size, PATCH_SIDE) *
                        DIVIDE_UP(c->columns.size, PATCH_SIDE),
                    product_cost(MIN(c->rows.size, PATCH_SIDE), c->depth.size,
                                 MIN(c->columns.size, PATCH_SIDE)),
                    contract_patches, c);
    reference->model = model;
}

// An operand that has a label twice is read only on its diagonal.
static void clear_off_diagonal(Reference *reference, int output, const Subscripts *subscripts) {
    const Shape *shape = &reference->out[output]->shape;
    int twin[MAX_RANK] = {0}, twins = 0;
    for (int axis = 0; axis < subscripts->rank; axis++) {
        while (subscripts->labels[twin[axis]] != subscripts->labels[axis])
            twin[axis]++;
        twins += twin[axis] != axis;
    }
    int64_t index[MAX_RANK] = {0}, count = twins ? shape_count(shape) : 0;
    for (int64_t i = 0; i < count; i++, shape_next(shape, index)) {
        bool is_off = false;
        for (int axis = 0; axis < subscripts->rank; axis++)
            is_off |= index[axis] != index[twin[axis]];
        if (is_off)
            reference_put(reference, output, i, exactly(0));
    }
}

void einsum_reference(Reference *reference) {
    const Problem *problem = reference->problem;
    Equation equation = equation_of(problem);
    if (equation_terms(&equation) == 0) {
        reference_emit_all_zeros(reference);
        return;
    }
    for (int output = 0; output < problem->out_count && !reference->has_expired; output++) {
        if (!reference->out[output])
            continue;
        Contraction c = {equation.sizes, output};
        if (problem->backward)
            c.factors[c.factor_count++] = factor_of(reference->dy[0], &equation.result);
        for (int slot = 0; slot < problem->in_count; slot++)
            if (!problem->backward || slot != output)
                c.factors[c.factor_count++] =
                    factor_of(reference->in[slot], &equation.operands[slot]);
        const Subscripts *result =
            problem->backward ? &equation.operands[output] : &equation.result;
        contract(reference, &c, result);
        clear_off_diagonal(reference, output, result);
    }
}
