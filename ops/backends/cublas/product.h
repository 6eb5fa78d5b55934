// A product of stacks of matrices, as calls of cuBLAS's strided batched GEMM.
#pragma once

#include "ops/backends/nvidia/view.h"

// One argument of the call, which sees every matrix by columns.
typedef struct Factor {
    View tensor;
    bool is_transposed;
    int64_t leading;
    int64_t stride;                 // from one matrix of a call to the next
    int64_t steps[OPSPEC_MAX_RANK]; // along each axis of the stack; 0 where it is broadcast
} Factor;

typedef struct Product {
    Factor a, b, c;
    int64_t m, n, k;
    int64_t batch; // matrices in one call

    // The leading axes of the stack that no single stride reaches. Each index of them is a call.
    int rank;
    int64_t shape[OPSPEC_MAX_RANK];
    int64_t calls;
} Product;

Product product_plan(Task *task, View a, View b, View c);

// Where call number `call` starts in a factor, in elements.
int64_t product_offset(const Product *product, const Factor *factor, int64_t call);

// Whether an earlier call wrote the same part of c.
bool product_continues_sum(const Product *product, int64_t call);
