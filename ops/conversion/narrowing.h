// What the references of `cast` and of quantizing share.
#pragma once

#include "operator/estimate.h"
#include "tensor/dtype.h"

// What a floating-point type makes of a value. `saturates` counts for 8-bit types alone.
static inline double narrowed(Dtype to, double value, bool saturates) {
    double highest = dtype_info(to)->highest;
    if (saturates && to & DTYPES_MINIFLOAT && fabs(value) > highest)
        return copysign(highest, value);
    return to == OPSPEC_F8E4M3FN && dtype_lacks(to, value) ? NAN : dtype_round(to, value);
}

// Both are right, and so is all between them.
static inline Estimate either(double usual, double other) {
    if (usual == other || (isnan(usual) && isnan(other)))
        return exactly(usual);
    if (!is_finite(usual - other))
        return within(usual, UNKNOWN);
    return between(usual, lesser(usual, other), greater(usual, other));
}
