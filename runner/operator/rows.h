// The Rows driver: operators that turn each row of their inputs into a row of one output, whichever
// axes the rows lie along, and perhaps into one number each of further outputs. The operator does
// its own arithmetic on values and bounds.
#pragma once

#include "operator/reference.h"

enum { ROWS_MAX_INPUTS = 3, ROWS_MAX_SUMMARIES = 2 };

// A tensor seen as [outer, length, inner, run]. Each pair of outer and inner has a row of
// length * run elements.
typedef struct RowGrid {
    int64_t outer, length, inner, run;
} RowGrid;

// Rows along the axes from `first_axis` up to, but not including, `end_axis`.
static inline RowGrid row_grid(const Shape *shape, int first_axis, int end_axis) {
    return (RowGrid){shape_product(shape, 0, first_axis),
                     shape_product(shape, first_axis, end_axis),
                     shape_product(shape, end_axis, shape->rank), 1};
}

// Rows along all axes but one.
static inline RowGrid row_grid_across(const Shape *shape, int axis) {
    return (RowGrid){1, shape_product(shape, 0, axis), shape->sizes[axis],
                     shape_product(shape, axis + 1, shape->rank)};
}

// Where a row starts in the tensor. Its runs lie inner * run apart.
static inline int64_t row_start(const RowGrid *grid, int64_t row) {
    return (row / grid->inner * grid->length * grid->inner + row % grid->inner) * grid->run;
}

typedef struct Row {
    int64_t index, length;
    const double *in[ROWS_MAX_INPUTS];

    // For the operator to fill.
    double *value, *bound;
    double *above; // if the rule `has_above`; `bound` is then that below
    Estimate *summaries;

    double *scratch; // `scratch_rows` times the length
} Row;

typedef struct RowsRule {
    RowGrid grid;
    const Tensor *inputs[ROWS_MAX_INPUTS]; // with the output's shape; NULL after the last
    int output;                            // it may be absent, as may those of the summaries
    void (*compute)(Reference *reference, const Row *row, const void *context);
    const void *context;

    // The outputs that follow `output` and have one element a row. They are UNKNOWN if it is empty.
    int summary_count;

    int scratch_rows;
    bool has_above; // it counts as a scratch row in rows_scratch()
} RowsRule;

// Rows run side by side, and must write to nothing that they share.
void rows_run(Reference *reference, const RowsRule *rule);

// For the operator's `scratch`: what rows_run() takes with so many inputs and scratch rows in all.
double rows_scratch(RowGrid grid, int arrays, int threads);
