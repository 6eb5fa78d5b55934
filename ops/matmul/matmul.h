#pragma once

#include "operator/operator.h"

// An operand as a stack of matrices. A vector is one row of `a`, or one column of `b`.
typedef struct Stack {
    Shape batch;
    int64_t rows, columns;
} Stack;

Stack matmul_stack(const Shape *shape, bool is_left);

void matmul_forward(Reference *reference);
void matmul_backward(Reference *reference);
