// Where a tensor's elements lie in the buffer that a kernel gets. Every layout name lowers to
// this one descriptor, whose fields mean what they do in opspec_tensor.
#pragma once

#include "tensor/shape.h"

// See packing.h.
typedef enum Packing {
    PACKING_NONE,
    PACKING_AWQ,
    PACKING_GPTQ,
    PACKING_GPTQ_ZEROS,
    PACKING_Q4_0,
    PACKING_Q8_0,
    PACKING_128X4,
    PACKING_4X128,
} Packing;
#define PACKING_NAMES "awq gptq gptq_zeros q4_0 q8_0 tiles_128x4 tiles_4x128"

typedef struct Layout {
    int64_t strides[MAX_RANK];
    int64_t padded[MAX_RANK];
    int block_count;
    int block_axis[OPSPEC_MAX_BLOCKS];
    int64_t block_size[OPSPEC_MAX_BLOCKS];
    int64_t offset;  // of element [0, ..., 0] in the buffer
    int64_t extent;  // elements in the buffer, gaps and padding included
    bool any;        // contiguous, unless the implementation picks another
    Packing packing; // if there is one, the rest is contiguous
} Layout;

// The names that layout_named() takes besides tags such as nChw16c, between spaces.
extern const char layout_names[];

Layout layout_contiguous(const Shape *shape);

typedef enum LayoutStatus {
    LAYOUT_OK,
    LAYOUT_UNKNOWN, // neither a name nor a tag
    LAYOUT_UNFIT,   // `why` says what is wrong with it for this shape
} LayoutStatus;

LayoutStatus layout_named(const char *name, const Shape *shape, Layout *layout, Text *why);

// A slice of a larger buffer that has the layout `name`.
LayoutStatus layout_view(const char *name, const Shape *shape, Layout *layout, Text *why);

LayoutStatus layout_from_strides(const int64_t *strides, int64_t offset, const Shape *shape,
                                 Layout *layout, Text *why);

// Lets an axis of `shape` have another size. The order of the axes, the blocks and the gaps stay.
// False if elements overlap, before or after.
bool layout_resize(Layout *layout, const Shape *shape, int axis, int64_t size);

// Whether the elements are in row-major order with nothing between them, from `offset` on.
bool layout_is_contiguous(const Layout *layout, const Shape *shape);

// Whether two elements might share memory. Strides that interleave count as if they did.
bool layout_may_overlap(const Layout *layout, const Shape *shape);

// Whether both put every element in the same place.
bool layout_equal(const Layout *a, const Layout *b, const Shape *shape);

// To and from a kernel's view of a tensor, shape included. The second checks what a kernel chose.
void layout_export(const Layout *layout, const Shape *shape, opspec_tensor *view);
bool layout_import(const opspec_tensor *view, const Shape *shape, Layout *layout);
