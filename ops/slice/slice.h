#pragma once

#include "operator/operator.h"

// The indices that a valid case takes along each axis of x.
typedef struct Cut {
    Shape shape;
    int64_t starts[MAX_RANK], steps[MAX_RANK];
} Cut;

Cut slice_cut(const Attr *attrs, const Shape *x);
void slice_reference(Reference *reference);
