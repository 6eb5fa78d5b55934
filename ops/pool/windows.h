// The walk over the windows of a pool, which both directions take.
#pragma once

#include "operator/split.h"
#include "ops/pool/pool.h"

// The relative error of a mean: the divisor's reciprocal, and the product with it.
static inline double mean_rounding(const Model *model) {
    return 2 * (model->unit + model->declared.intermediates);
}

// The taps of one window along one axis that lie on the input.
typedef struct Reach {
    int64_t first, count;
    int64_t padded; // those on the padding counted too
} Reach;

// One plane of x at a time, and one window of it.
typedef struct Pool {
    const Tensor *x;
    const Model *model;
    Window window;
    Reach *reaches[WINDOW_AXES];
    int64_t pixels, windows; // of a plane
    bool counts_padding, is_column_major;

    int64_t plane; // the one in `values`
    double *values;

    int64_t *members, count; // the window's elements, as places in the plane
    double divisor;
} Pool;

// Runs `work` on the planes, side by side. Each part needs a pool of its own.
void pool_split(Reference *reference, SplitWork *work);

Pool *pool_new(Reference *reference);
// Moves to the window of one element of y.
void pool_visit(Pool *pool, int64_t scalar);

// The place of the window's first maximum. It must have an element.
int64_t pool_greatest(const Pool *pool);
// Whether a correct kernel may take two places of the plane for equal.
bool pool_is_tie(const Pool *pool, int64_t a, int64_t b);
