#pragma once

#include "operator/operator.h"

// What each axis of x gains at its two ends.
typedef struct Margins {
    int64_t before[MAX_RANK], after[MAX_RANK];
} Margins;

// `pads` must have two values for each of `axes`.
Margins pad_margins(const Attr *attrs, int rank);

// How much of an axis is left once negative pads have cropped it.
static inline int64_t pad_kept(const Margins *margins, const Shape *x, int axis) {
    return x->sizes[axis] + MIN(margins->before[axis], 0) + MIN(margins->after[axis], 0);
}

void pad_reference(Reference *reference);
