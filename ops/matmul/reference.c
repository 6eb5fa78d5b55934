#include "operator/product.h"
#include "ops/matmul/matmul.h"

enum { BAND_ROWS = 256 }; // of the result, computed at a time

// A tensor as a stack of matrices, of which one at a time is held in f64.
typedef struct Factor {
    const Tensor *tensor;
    Stack stack;
    bool is_transposed;
    double *values;
    int64_t held; // the number of that matrix, or -1
} Factor;

static Factor factor_of(const Tensor *tensor, Stack stack, bool is_transposed) {
    return (Factor){tensor, stack, is_transposed, .held = -1};
}

// The number of the stack's matrix that meets position `index` of the broadcast `batch`.
static int64_t matrix_number(const Stack *stack, const Shape *batch, const int64_t *index) {
    int64_t strides[MAX_RANK], number = 0;
    shape_broadcast_strides(&stack->batch, batch, strides);
    for (int axis = 0; axis < batch->rank; axis++)
        number += index[axis] * strides[axis];
    return number;
}

static Matrix load(Reference *reference, Factor *factor, const Shape *batch, const int64_t *index) {
    int64_t size = factor->stack.rows * factor->stack.columns;
    int64_t number = matrix_number(&factor->stack, batch, index);
    if (!factor->values)
        factor->values = REFERENCE_SCRATCH(reference, double, size);
    if (factor->held != number)
        dtype_load(factor->tensor->dtype, factor->tensor->data, number * size, size,
                   factor->values);
    factor->held = number;
    Matrix matrix = matrix_dense(factor->values, factor->stack.rows, factor->stack.columns);
    return factor->is_transposed ? matrix_transposed(matrix) : matrix;
}

// An output whose matrices are left * right, summed over the axes of `batch` that it lacks.
typedef struct Contraction {
    int output;
    Stack result;
    Factor left, right;
    Shape batch;
} Contraction;

// Adds a band of rows of every product that goes to the result at `place` in the batch.
static void add_band(Reference *reference, Contraction *c, const Shape *summed,
                     const int64_t *place, int64_t row, Product *band) {
    int64_t offset[MAX_RANK] = {0}, index[MAX_RANK];
    do {
        for (int axis = 0; axis < c->batch.rank; axis++)
            index[axis] = place[axis] + offset[axis];
        Matrix left = load(reference, &c->left, &c->batch, index);
        product_add(reference, band, matrix_rows(left, row, band->rows),
                    load(reference, &c->right, &c->batch, index));
    } while (!reference->has_expired && shape_next(summed, offset));
}

static void contract(Reference *reference, Contraction c) {
    if (!reference->out[c.output] || tensor_count(reference->out[c.output]) == 0)
        return;
    if (tensor_count(c.left.tensor) == 0 || tensor_count(c.right.tensor) == 0) {
        reference_emit_zeros(reference, c.output);
        return;
    }
    Shape kept = c.batch, summed = c.batch;
    for (int axis = 0; axis < c.batch.rank; axis++) {
        int own = axis - (c.batch.rank - c.result.batch.rank);
        kept.sizes[axis] = own < 0 ? 1 : c.result.batch.sizes[own];
        summed.sizes[axis] /= kept.sizes[axis];
    }
    Product band = product_new(reference, MIN(c.result.rows, BAND_ROWS), c.result.columns);
    int64_t place[MAX_RANK] = {0}, first = 0;
    do {
        for (int64_t row = 0; row < c.result.rows; row += BAND_ROWS) {
            product_clear(&band, MIN(c.result.rows - row, BAND_ROWS));
            add_band(reference, &c, &summed, place, row, &band);
            if (reference->has_expired)
                return;
            product_emit(reference, &band, c.output, first);
            first += band.rows * band.columns;
        }
    } while (shape_next(&kept, place));
}

typedef struct Stacks {
    Stack a, b, y;
} Stacks;

static Stacks stacks_of(const Reference *reference) {
    Stacks stacks = {matmul_stack(&reference->in[0]->shape, true),
                     matmul_stack(&reference->in[1]->shape, false)};
    stacks.y = (Stack){.rows = stacks.a.rows, .columns = stacks.b.columns};
    shape_broadcast(&stacks.a.batch, &stacks.b.batch, &stacks.y.batch);
    return stacks;
}

VECTORIZED static void multiply_row(const uint64_t *a, const uint64_t *b, int64_t depth,
                                    int64_t columns, uint64_t *restrict y) {
    memset(y, 0, (size_t)columns * sizeof *y);
    for (int64_t k = 0; k < depth; k++)
        for (int64_t j = 0; j < columns; j++)
            y[j] += a[k] * b[k * columns + j];
}

static void multiply_integers(Reference *reference, const Stacks *stacks, Dtype type) {
    const Tensor *a = reference->in[0], *b = reference->in[1];
    const Stack *y = &stacks->y;
    int64_t depth = stacks->a.columns, size = depth * y->columns;
    int64_t *left = REFERENCE_SCRATCH(reference, int64_t, depth + size + y->columns);
    int64_t *right = left + depth, *result = right + size;
    int64_t index[MAX_RANK] = {0}, first = 0;
    do {
        int64_t first_row = matrix_number(&stacks->a, &y->batch, index) * y->rows;
        dtype_load_integers(b->dtype, b->data, matrix_number(&stacks->b, &y->batch, index) * size,
                            size, right);
        for (int64_t row = 0; row < y->rows; row++, first += y->columns) {
            if (reference_expired(reference, size))
                return;
            dtype_load_integers(a->dtype, a->data, (first_row + row) * depth, depth, left);
            multiply_row((uint64_t *)left, (uint64_t *)right, depth, y->columns,
                         (uint64_t *)result);
            reference_emit_integers(reference, (Tile){0, first, y->columns, .integers = result},
                                    type);
        }
    } while (shape_next(&y->batch, index));
}

void matmul_forward(Reference *reference) {
    const Tensor *a = reference->in[0], *b = reference->in[1];
    Stacks stacks = stacks_of(reference);
    Dtype type = matmul_is_8_bit(a, b) ? OPSPEC_I32 : reference_integer_type(reference);
    if (type && stacks.a.columns > 0)
        multiply_integers(reference, &stacks, type);
    else
        contract(reference, (Contraction){0, stacks.y, factor_of(a, stacks.a, false),
                                          factor_of(b, stacks.b, false), stacks.y.batch});
}

void matmul_backward(Reference *reference) {
    Stacks stacks = stacks_of(reference);
    Factor a = factor_of(reference->in[0], stacks.a, true);
    Factor b = factor_of(reference->in[1], stacks.b, true);
    Factor dy = factor_of(reference->dy[0], stacks.y, false);
    contract(reference, (Contraction){0, stacks.a, dy, b, stacks.y.batch});
    contract(reference, (Contraction){1, stacks.b, a, dy, stacks.y.batch});
}
