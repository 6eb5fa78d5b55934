#pragma once

#include "operator/operator.h"

// The axis of x that becomes `axis` of y.
int transpose_source(const Attr *attrs, int rank, int axis);

void transpose_reference(Reference *reference);
