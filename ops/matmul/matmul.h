#pragma once

#include "operator/operator.h"

// An operand as a stack of matrices. A vector is one row of `a`, or one column of `b`.
typedef struct Stack {
    Shape batch;
    int64_t rows, columns;
} Stack;

Stack matmul_stack(const Shape *shape, bool is_left);

// The number of the stack's matrix that meets position `index` of the broadcast `batch`.
int64_t matmul_matrix_number(const Stack *stack, const Shape *batch, const int64_t *index);

// Such products are summed exactly, in i32.
static inline bool matmul_is_8_bit(const Tensor *a, const Tensor *b) {
    return !((a->dtype | b->dtype) & ~(Dtype)(OPSPEC_I8 | OPSPEC_U8));
}

// Some rows of a tensor, whose last axis has `columns`.
typedef struct Submatrix {
    const Tensor *tensor;
    int64_t first_row, rows, columns;
    bool is_transposed;
} Submatrix;

// Hands over the product of two that are not empty, as the scalars of an output from `start` on.
void matmul_part(Reference *reference, Submatrix left, Submatrix right, int output, int64_t start);

void matmul_forward(Reference *reference);
void matmul_backward(Reference *reference);
double matmul_scratch(const Problem *problem, int threads);
