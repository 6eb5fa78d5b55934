// Moving elements between a tensor's row-major data and a buffer in some layout.
#pragma once

#include "tensor/layout.h"
#include "tensor/tensor.h"

// `buffer` has layout->extent elements. Neither touches its gaps or padding.
void pack(const Tensor *tensor, const Layout *layout, void *buffer);
void unpack(Tensor *tensor, const Layout *layout, const void *buffer);

// Writes `element` to every place that `shape` has in the layout.
void pack_constant(const void *element, Dtype dtype, const Shape *shape, const Layout *layout,
                   void *buffer);

// Gives elements that share memory in `layout` the value of the first of them.
void settle_overlap(Tensor *tensor, const Layout *layout, Arena *arena);
