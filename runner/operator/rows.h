// The Rows driver: operators that turn each row of their inputs into a row of one output, whichever
// axes the rows lie along. The operator does its own arithmetic on values and bounds.
#pragma once

#include "operator/reference.h"

enum { ROWS_MAX_INPUTS = 3 };

// A tensor seen as [outer, length, inner], with a row for each pair of outer and inner.
typedef struct RowGrid {
    int64_t outer, length, inner;
} RowGrid;

// Rows along the axes from `first_axis` up to, but not including, `end_axis`.
static inline RowGrid row_grid(const Shape *shape, int first_axis, int end_axis) {
    return (RowGrid){shape_product(shape, 0, first_axis),
                     shape_product(shape, first_axis, end_axis),
                     shape_product(shape, end_axis, shape->rank)};
}

// Where a row starts in the tensor. Its elements lie `inner` apart.
static inline int64_t row_start(const RowGrid *grid, int64_t row) {
    return row / grid->inner * grid->length * grid->inner + row % grid->inner;
}

typedef struct Row {
    int64_t index, length;
    const double *in[ROWS_MAX_INPUTS];
    double *value, *bound; // for the operator to fill
} Row;

typedef struct RowsRule {
    RowGrid grid;
    const Tensor *inputs[ROWS_MAX_INPUTS]; // with the output's shape; NULL after the last
    int output;
    void (*compute)(Reference *reference, const Row *row, void *context);
    void *context;
} RowsRule;

void rows_run(Reference *reference, const RowsRule *rule);
