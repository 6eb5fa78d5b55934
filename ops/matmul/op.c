#include <inttypes.h>

#include "operator/infer.h"
#include "ops/matmul/matmul.h"

Stack matmul_stack(const Shape *shape, bool is_left) {
    if (shape->rank == 1)
        return (Stack){.rows = is_left ? 1 : shape->sizes[0],
                       .columns = is_left ? shape->sizes[0] : 1};
    Stack stack = {*shape, shape->sizes[shape->rank - 2], shape->sizes[shape->rank - 1]};
    stack.batch.rank -= 2;
    return stack;
}

int64_t matmul_matrix_number(const Stack *stack, const Shape *batch, const int64_t *index) {
    int64_t strides[MAX_RANK], number = 0;
    shape_broadcast_strides(&stack->batch, batch, strides);
    for (int axis = 0; axis < batch->rank; axis++)
        number += index[axis] * strides[axis];
    return number;
}

static bool infer(Inference *call) {
    const Tensor *a = call->in[0], *b = call->in[1];
    const Tensor *lowest = a->shape.rank == 0 ? a : b;
    if (lowest->shape.rank == 0)
        return infer_invalid(call, lowest->name, "%s must have at least one axis", lowest->name);
    Stack left = matmul_stack(&a->shape, true), right = matmul_stack(&b->shape, false);
    if (left.columns != right.rows)
        return infer_invalid(call, "b", "a has %" PRId64 " columns, but b has %" PRId64 " rows",
                             left.columns, right.rows);
    Shape shape;
    if (!shape_broadcast(&left.batch, &right.batch, &shape))
        return infer_invalid(call, "b", "the batch shapes %s of a and %s of b do not broadcast",
                             shape_text(&left.batch).text, shape_text(&right.batch).text);
    if (a->shape.rank > 1)
        shape.sizes[shape.rank++] = left.rows;
    if (b->shape.rank > 1)
        shape.sizes[shape.rank++] = right.columns;
    if (matmul_is_8_bit(a, b))
        call->out[0].dtype = OPSPEC_I32;
    return infer_output(call, &shape);
}

static double operations(const Problem *problem) {
    Stack a = matmul_stack(&problem->in[0]->shape, true);
    double elements = (double)tensor_count(problem_result(problem));
    return problem_product_operations(problem, elements * (double)a.columns);
}

static const PortDecl inputs[] = {
    {"a", "Matrices, [..., M, K], or a vector", DTYPES_REAL},
    {"b", "Matrices, [..., K, N], or a vector", DTYPES_REAL},
    {0},
};

static const Operator matmul = {
    .name = "matmul",
    .summary = "Multiplies matrices as NumPy does, broadcasting the axes before the last two",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "[..., M, N]; i32 for 8-bit inputs", DTYPES_REAL}, {0}},
    .example = "inputs:\n  a: {shape: [2, 17, 65]}\n  b: {shape: [2, 65, 33]}\n",
    .adds_products = true,
    .infer = infer,
    .operations = operations,
    .scratch = matmul_scratch,
    .forward = matmul_forward,
    .backward = matmul_backward,
};

const Family matmul_family = {&matmul, 1};
