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
    int64_t pieces;
} Product;

// Room for up to this many rows. `pieces` is the most calls of product_add() that go into one
// result, which can save a second GEMM on whole numbers; or 0 if the results are no plain sums.
Product product_new(Reference *reference, int64_t most_rows, int64_t columns, int64_t pieces);

// Starts anew. The sums may be read once product_add() has been called.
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

// `length` elements from number `index`.
static inline SumRun product_run(const Product *product, int64_t index, int64_t length) {
    return (SumRun){length, product->value + index, product->magnitude + index,
                    product->squares + index, product->count};
}

// Narrow operands go to tensor cores, which chop their sums.
static inline int product_traits(const Model *model) {
    return model->narrow > 0 || model->declared.operands > 0 ? SUM_CHOPPED : 0;
}

// The work of a product, in the elements of reference_split().
static inline int64_t product_cost(int64_t rows, int64_t depth, int64_t columns) {
    double results = (double)rows * (double)columns;
    double per_step = results / 256 + (double)(rows + columns) / 8;
    return (int64_t)lesser(results + per_step * (double)depth, 0x1p40);
}

// Whether sums of a * b and `addend`, which may be NULL, are exact in f64 and belong in i32.
static inline bool product_is_exact(const Tensor *a, const Tensor *b, const Tensor *addend) {
    const Dtype bytes = OPSPEC_I8 | OPSPEC_U8, held = bytes | OPSPEC_I16 | OPSPEC_U16 | OPSPEC_I32;
    return a->dtype & bytes && b->dtype & bytes && (!addend || addend->dtype & held);
}

// A factor is rounded, and so is its product with each term or with their sum.
enum { SCALING_ROUNDINGS = 3 };

// Adds `part` times a factor such as `alpha`.
void sum_add_scaled(const Model *model, Sum *sum, Sum part, double factor);

// Hands over one element.
void product_put(Reference *reference, int output, int64_t scalar, const Sum *sum, bool is_exact);

// Hands over a run, as the scalars of an output from `first` on.
void product_emit(Reference *reference, SumRun run, int output, int64_t first);
