#include "operator/patch.h"
#include "operator/product.h"
#include "operator/split.h"
#include "ops/matmul/matmul.h"
#include "tensor/prefetch.h"

// A tensor as a stack of matrices.
typedef struct Factor {
    const Tensor *tensor;
    Stack stack;
    bool is_transposed;
} Factor;

// A panel of the factor's matrix at `index` of the batch.
static Matrix load(const Factor *factor, const Shape *batch, const int64_t *index, Range rows,
                   Range columns, double *values) {
    const Stack *stack = &factor->stack;
    Range down = factor->is_transposed ? columns : rows;
    Range across = factor->is_transposed ? rows : columns;
    int64_t top = matmul_matrix_number(stack, batch, index) * stack->rows + down.first;
    for (int64_t i = 0; i < down.count; i++) {
        int64_t first = (top + i) * stack->columns + across.first;
        tensor_prefetch(factor->tensor, first + 2 * stack->columns, across.count);
        dtype_load(factor->tensor->dtype, factor->tensor->data, first, across.count,
                   values + i * across.count);
    }
    Matrix panel = matrix_dense(values, down.count, across.count);
    return factor->is_transposed ? matrix_transposed(panel) : panel;
}

// An output whose matrices are left * right, summed over the axes of `batch` that it lacks.
typedef struct Contraction {
    int output;
    Stack result;
    Factor left, right;
    Shape batch;
    bool is_8_bit; // f64 holds its sums exactly
    int64_t start; // the scalar of the output at which the result begins

    // What follows from those.
    Shape kept, summed;
    int64_t depth, panels, patches_down, patches_across;
} Contraction;

typedef struct Patch {
    Range rows, columns;
    int64_t place[MAX_RANK]; // in the batch
    Product product;
    double *left, *right;
} Patch;

// Adds every product that goes to the patch.
static void add_products(Reference *reference, const Contraction *c, Patch *patch) {
    int64_t offset[MAX_RANK] = {0}, index[MAX_RANK];
    do {
        for (int axis = 0; axis < c->batch.rank; axis++)
            index[axis] = patch->place[axis] + offset[axis];
        for (int64_t i = 0; i < c->panels && !reference->has_expired; i++) {
            Range terms = range_piece(c->depth, PANEL_DEPTH, i);
            product_add(reference, &patch->product,
                        load(&c->left, &c->batch, index, patch->rows, terms, patch->left),
                        load(&c->right, &c->batch, index, terms, patch->columns, patch->right));
        }
    } while (!reference->has_expired && shape_next(&c->summed, offset));
}

static void emit_patch(Reference *reference, const Contraction *c, const Patch *patch,
                       int64_t matrix) {
    int64_t width = patch->columns.count, integers[PATCH_SIDE];
    for (int64_t i = 0; i < patch->rows.count; i++) {
        int64_t row = matrix * c->result.rows + patch->rows.first + i;
        int64_t first = c->start + row * c->result.columns + patch->columns.first;
        SumRun run = product_run(&patch->product, i * width, width);
        if (!c->is_8_bit) {
            product_emit(reference, run, c->output, first);
            continue;
        }
        dtype_store(OPSPEC_I64, integers, 0, width, run.value);
        reference_emit_integers(reference, (Tile){c->output, first, width, .integers = integers},
                                OPSPEC_I32);
    }
}

static void contract_patches(Reference *reference, Part part, const void *context) {
    const Contraction *c = context;
    int64_t rows = MIN(c->result.rows, PATCH_SIDE), columns = MIN(c->result.columns, PATCH_SIDE);
    int64_t depth = MIN(c->depth, PANEL_DEPTH);
    Patch patch = {.product =
                       product_new(reference, rows, columns, c->panels * shape_count(&c->summed)),
                   .left = REFERENCE_SCRATCH(reference, double, (rows * depth)),
                   .right = REFERENCE_SCRATCH(reference, double, (depth * columns))};
    for (int64_t number = part.first; number < part.end; number++) {
        int64_t band = number / c->patches_across, matrix = band / c->patches_down;
        patch.rows = range_piece(c->result.rows, PATCH_SIDE, band % c->patches_down);
        patch.columns = range_piece(c->result.columns, PATCH_SIDE, number % c->patches_across);
        shape_unflatten(&c->kept, matrix, patch.place);
        product_reshape(&patch.product, patch.rows.count, patch.columns.count);
        add_products(reference, c, &patch);
        if (reference->has_expired)
            return;
        emit_patch(reference, c, &patch, matrix);
    }
}

static void contract(Reference *reference, Contraction c) {
    if (!reference->out[c.output] || tensor_count(reference->out[c.output]) == 0)
        return;
    if (tensor_count(c.left.tensor) == 0 || tensor_count(c.right.tensor) == 0) {
        reference_emit_zeros(reference, c.output);
        return;
    }
    c.kept = c.summed = c.batch;
    for (int axis = 0; axis < c.batch.rank; axis++) {
        int own = axis - (c.batch.rank - c.result.batch.rank);
        c.kept.sizes[axis] = own < 0 ? 1 : c.result.batch.sizes[own];
        c.summed.sizes[axis] /= c.kept.sizes[axis];
    }
    c.depth = c.left.is_transposed ? c.left.stack.rows : c.left.stack.columns;
    c.panels = DIVIDE_UP(c.depth, PANEL_DEPTH);
    c.patches_down = DIVIDE_UP(c.result.rows, PATCH_SIDE);
    c.patches_across = DIVIDE_UP(c.result.columns, PATCH_SIDE);
    reference_split(reference, shape_count(&c.kept) * c.patches_down * c.patches_across,
                    product_cost(MIN(c.result.rows, PATCH_SIDE), c.depth * shape_count(&c.summed),
                                 MIN(c.result.columns, PATCH_SIDE)),
                    contract_patches, &c);
}

static Factor factor_of(const Submatrix *part, Tensor *view) {
    size_t row_bytes = (size_t)part->columns * (size_t)dtype_info(part->tensor->dtype)->size;
    *view = *part->tensor;
    view->shape = (Shape){2, {part->rows, part->columns}};
    view->data = (char *)view->data + (size_t)part->first_row * row_bytes;
    return (Factor){view, {.rows = part->rows, .columns = part->columns}, part->is_transposed};
}

void matmul_part(Reference *reference, Submatrix left, Submatrix right, int output, int64_t start) {
    Tensor views[2];
    Stack result = {.rows = left.is_transposed ? left.columns : left.rows,
                    .columns = right.is_transposed ? right.rows : right.columns};
    // So that many calls take no more memory than one.
    Arena scratch = {0}, *outer = reference->arena;
    reference->arena = &scratch;
    contract(reference, (Contraction){output, result, factor_of(&left, &views[0]),
                                      factor_of(&right, &views[1]), .start = start});
    reference->arena = outer;
    arena_free(&scratch);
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
        int64_t first_row = matmul_matrix_number(&stacks->a, &y->batch, index) * y->rows;
        dtype_load_integers(b->dtype, b->data,
                            matmul_matrix_number(&stacks->b, &y->batch, index) * size, size, right);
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
    bool is_8_bit = matmul_is_8_bit(a, b);
    Dtype type = is_8_bit ? 0 : reference_integer_type(reference);
    if (type && stacks.a.columns > 0)
        multiply_integers(reference, &stacks, type);
    else
        contract(
            reference,
            (Contraction){
                0, stacks.y, {a, stacks.a, false}, {b, stacks.b, false}, stacks.y.batch, is_8_bit});
}

void matmul_backward(Reference *reference) {
    Stacks stacks = stacks_of(reference);
    Factor a = {reference->in[0], stacks.a, true};
    Factor b = {reference->in[1], stacks.b, true};
    Factor dy = {reference->dy[0], stacks.y, false};
    contract(reference, (Contraction){0, stacks.a, dy, b, stacks.y.batch});
    contract(reference, (Contraction){1, stacks.b, a, dy, stacks.y.batch});
}

double matmul_scratch(const Problem *problem, int threads) {
    (void)threads;
    const Tensor *a = problem->in[0], *b = problem->in[1];
    Stack right = matmul_stack(&b->shape, false);
    bool is_wide_integer = dtype_is_whole(a->dtype) && !matmul_is_8_bit(a, b);
    return is_wide_integer
               ? sizeof(int64_t) * ((double)right.rows + 1) * ((double)right.columns + 1)
               : 0;
}
