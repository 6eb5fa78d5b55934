// How an implementation shared a gradient among values that tie for an extreme. Each share may be
// right by itself while all together are no subgradient, so a review adds them up.
#pragma once

#include "operator/estimate.h"
#include "operator/model.h"

// Starts as {0}.
typedef struct Shares {
    double total, rounding;
    bool has_stray; // a share that is wrong by itself
} Shares;

// How far rounding may have moved a share that was stored in this type.
static inline double share_rounding(const Model *model, Dtype dtype, double share) {
    return (2 * model->unit + 2 * model->narrow) * fabs(share) + model->flush +
           dtype_spacing(dtype, share) / 2;
}

// Adds an element of `gradient`, which must have the sign of `dy`.
static inline void shares_add(Shares *shares, const Model *model, const Tensor *gradient,
                              int64_t scalar, double dy) {
    double share = tensor_get(gradient, scalar);
    shares->total += share;
    shares->rounding += share_rounding(model, gradient->dtype, share);
    shares->has_stray |= share * dy < 0 || !is_finite(share);
}

static inline bool shares_make_up(const Shares *shares, double dy) {
    return !shares->has_stray && fabs(shares->total - dy) <= shares->rounding;
}
