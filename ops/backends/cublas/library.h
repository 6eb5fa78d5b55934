// Calling cuBLAS.
#pragma once

#include <cublas_v2.h>

#include "ops/backends/nvidia/view.h"

#define CUBLAS_KERNEL(op)                                                                          \
    NVIDIA_KERNEL(op, DTYPES_FLOAT | OPSPEC_I8 | OPSPEC_I32, OPSPEC_MIXED_TYPES | OPSPEC_WRITE_ADD)

extern cublasHandle_t cublas_handle;

bool cublas_check(Task *task, const char *function, cublasStatus_t status);

// c = alpha a b + beta c, for stacks of matrices. The axes before the last two broadcast, and
// where c has 1 of them the products are summed.
void cublas_multiply(Task *task, double alpha, View a, View b, double beta, View c);

// The gradients of y = alpha a b.
void cublas_multiply_backward(Task *task, double alpha, View a, View b, View dy, View da, View db);

// Writes alpha times one matrix to another, repeating along an axis that `from` lacks and summing
// along one that `to` lacks. BLAS does that as a product with ones.
void cublas_spread(Task *task, double alpha, View from, View to);
