#pragma once

#include "operator/operator.h"

// The indices that a valid case takes along each axis of x.
typedef struct Window {
    Shape shape;
    int64_t starts[MAX_RANK], steps[MAX_RANK];
} Window;

Window slice_window(const Attr *attrs, const Shape *x);
void slice_reference(Reference *reference);
