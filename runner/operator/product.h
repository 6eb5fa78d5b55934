// Terms that form dense matrix products, with the sum bound for each element.
#pragma once

#include "operator/gemm.h"
#include "operator/sum.h"

// The fields of Sum, for a row-major matrix.
typedef struct Product {
    int64_t rows, columns;
    double *value, *magnitude, *squares;
    int64_t count;
    double *norms; // scratch
} Product;

// Room for up to this many rows. product_clear() comes next.
Product product_new(Reference *reference, int64_t most_rows, int64_t columns);
void product_clear(Product *product, int64_t rows);

// Clears it too. Neither size may pass what product_new() was given.
static inline void product_reshape(Product *product, int64_t rows, int64_t columns) {
    product->columns = columns;
    product_clear(product, rows);
}

// Adds the terms of a * b.
void product_add(Reference *reference, Product *product, Matrix a, Matrix b);

// One element, to which an operator may add further terms.
static inline Sum product_sum(const Product *product, int64_t index) {
    return (Sum){product->value[index], product->magnitude[index], product->squares[index],
                 .count = product->count};
}

// Whether sums of a * b and `addend`, which may be NULL, are exact in f64 and belong in i32.
static inline bool product_is_exact(const Tensor *a, const Tensor *b, const Tensor *addend) {
    const Dtype bytes = OPSPEC_I8 | OPSPEC_U8, held = bytes | OPSPEC_I16 | OPSPEC_U16 | OPSPEC_I32;
    return a->dtype & bytes && b->dtype & bytes && (!addend || addend->dtype & held);
}

// Hands over one element.
void product_put(Reference *reference, int output, int64_t scalar, const Sum *sum, bool is_exact);

// Hands over all of it, as the scalars of an output from `first` on.
void product_emit(Reference *reference, const Product *product, int output, int64_t first);
