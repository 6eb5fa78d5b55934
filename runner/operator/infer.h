// Checks that many shape rules share. Each gives false once it has refused the case.
#pragma once

#include "operator/operator.h"

// Counts `axis`, which came from the attribute `name`, from the front of `rank` axes.
bool infer_axis(Inference *call, const char *name, int64_t axis, int rank, int *from_front);

// Likewise for a list, in which no axis may repeat. An absent attribute stands for all axes.
bool infer_axes(Inference *call, const char *name, int rank, int *axes, int *count);

// The input must have this many axes.
bool infer_rank(Inference *call, const Tensor *input, int rank);

// The input, if it is there, must have this shape.
bool infer_shape(Inference *call, const Tensor *input, Shape wanted);

// The input, if it is there, must broadcast to this shape without changing it.
bool infer_broadcasts_to(Inference *call, const Tensor *input, const Shape *target);

// The attribute, if it is given, must name a type to compute in.
bool infer_float_type(Inference *call, const char *name);

// The shape that all inputs broadcast to.
bool infer_broadcast(Inference *call, Shape *shape);

// Gives the first output this shape, unless it is too large.
bool infer_output(Inference *call, const Shape *shape);

// The inputs must be all complex or all real.
bool infer_same_field(Inference *call);

// The whole rule of an element-wise operator: the output has the inputs' broadcast shape.
bool infer_elementwise(Inference *call);

// An axis that the shape rule has accepted, counted from the front.
static inline int axis_from_front(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}
