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

// Adds the terms of a * b.
void product_add(Reference *reference, Product *product, Matrix a, Matrix b);

// One element, to which an operator may add further terms.
static inline Sum product_sum(const Product *product, int64_t index) {
    return (Sum){product->value[index], product->magnitude[index], product->squares[index],
                 .count = product->count};
}

// Hands over all of it, as the scalars of an output from `first` on.
void product_emit(Reference *reference, const Product *product, int output, int64_t first);
