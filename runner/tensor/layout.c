#include "tensor/layout.h"

#include <stdlib.h>

// The positions along an axis, counting a whole block as one.
static int64_t outer_size(const Layout *layout, int axis) {
    int64_t size = layout->padded[axis];
    for (int block = 0; block < layout->block_count; block++)
        if (layout->block_axis[block] == axis)
            size /= layout->block_size[block];
    return size;
}

static int64_t block_elements(const Layout *layout) {
    int64_t elements = 1;
    for (int block = 0; block < layout->block_count; block++)
        elements *= layout->block_size[block];
    return elements;
}

// The lowest and highest offset from element [0, ..., 0]. False if either is out of range.
static bool find_reach(const Layout *layout, int rank, int64_t *lowest, int64_t *highest) {
    *lowest = 0;
    *highest = block_elements(layout) - 1;
    for (int axis = 0; axis < rank; axis++) {
        int64_t stride = layout->strides[axis], span;
        if (stride < -MAX_ELEMENTS || stride > MAX_ELEMENTS ||
            __builtin_mul_overflow(stride, MAX(outer_size(layout, axis) - 1, 0), &span) ||
            span < -MAX_ELEMENTS || span > MAX_ELEMENTS)
            return false;
        *(span < 0 ? lowest : highest) += span;
    }
    return *highest - *lowest <= MAX_ELEMENTS;
}

Layout layout_contiguous(const Shape *shape) {
    Layout layout = {.extent = shape_count(shape)};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        layout.strides[axis] = stride;
        layout.padded[axis] = shape->sizes[axis];
        stride *= MAX(shape->sizes[axis], 1);
    }
    return layout;
}

LayoutStatus layout_from_strides(const int64_t *strides, int64_t offset, const Shape *shape,
                                 Layout *layout, Text *why) {
    *layout = layout_contiguous(shape);
    memcpy(layout->strides, strides, (size_t)shape->rank * sizeof *strides);
    int64_t lowest, highest;
    if (!find_reach(layout, shape->rank, &lowest, &highest) || offset > MAX_ELEMENTS) {
        text_add(why, "the strides and offset reach past the limit of 2^48 elements");
        return LAYOUT_UNFIT;
    }
    if (offset < -lowest) {
        text_format(why, "these strides need an offset of at least %lld", (long long)-lowest);
        return LAYOUT_UNFIT;
    }
    layout->offset = offset;
    layout->extent = offset + (shape_count(shape) ? highest + 1 : 0);
    return LAYOUT_OK;
}

bool layout_is_contiguous(const Layout *layout, const Shape *shape) {
    if (layout->block_count)
        return false;
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (shape->sizes[axis] > 1 && layout->strides[axis] != stride)
            return shape_count(shape) == 0;
        stride *= shape->sizes[axis];
    }
    return true;
}

bool layout_may_overlap(const Layout *layout, const Shape *shape) {
    if (shape_count(shape) == 0)
        return false;
    // Each axis must step over everything that the axes with shorter strides can reach.
    for (int axis = 0; axis < shape->rank; axis++) {
        if (outer_size(layout, axis) == 1)
            continue;
        int64_t stride = llabs(layout->strides[axis]), reach = block_elements(layout) - 1;
        for (int other = 0; other < shape->rank; other++)
            if (other != axis && llabs(layout->strides[other]) <= stride)
                reach += llabs(layout->strides[other]) * (outer_size(layout, other) - 1);
        if (stride <= reach)
            return true;
    }
    return false;
}

bool layout_equal(const Layout *a, const Layout *b, const Shape *shape) {
    if (a->offset != b->offset || a->block_count != b->block_count || a->packing != b->packing)
        return false;
    for (int block = 0; block < a->block_count; block++)
        if (a->block_axis[block] != b->block_axis[block] ||
            a->block_size[block] != b->block_size[block])
            return false;
    for (int axis = 0; axis < shape->rank; axis++)
        if (outer_size(a, axis) > 1 && a->strides[axis] != b->strides[axis])
            return false;
    return true;
}

void layout_export(const Layout *layout, const Shape *shape, opspec_tensor *view) {
    view->rank = shape->rank;
    view->count = shape_count(shape);
    memcpy(view->shape, shape->sizes, sizeof view->shape);
    memcpy(view->strides, layout->strides, sizeof view->strides);
    memcpy(view->padded, layout->padded, sizeof view->padded);
    view->block_count = layout->block_count;
    memcpy(view->block_axis, layout->block_axis, sizeof view->block_axis);
    memcpy(view->block_size, layout->block_size, sizeof view->block_size);
    view->any_layout = layout->any;
}

static bool import_blocks(const opspec_tensor *view, const Shape *shape, Layout *layout) {
    enum { LARGEST_BLOCK = 1 << 12 };
    if (view->block_count < 0 || view->block_count > OPSPEC_MAX_BLOCKS)
        return false;
    int64_t whole[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    layout->block_count = view->block_count;
    for (int block = 0; block < view->block_count; block++) {
        int axis = layout->block_axis[block] = view->block_axis[block];
        int64_t size = layout->block_size[block] = view->block_size[block];
        if (axis < 0 || axis >= shape->rank || size < 1 || size > LARGEST_BLOCK)
            return false;
        whole[axis] *= size;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        layout->padded[axis] = view->padded[axis];
        if (view->padded[axis] < shape->sizes[axis] || view->padded[axis] % whole[axis])
            return false;
    }
    return true;
}

bool layout_import(const opspec_tensor *view, const Shape *shape, Layout *layout) {
    *layout = (Layout){0};
    memcpy(layout->strides, view->strides, sizeof layout->strides);
    int64_t lowest, highest;
    if (!import_blocks(view, shape, layout) || !find_reach(layout, shape->rank, &lowest, &highest))
        return false;
    layout->offset = -lowest;
    layout->extent = shape_count(shape) ? highest - lowest + 1 : 0;
    return !layout_may_overlap(layout, shape);
}

// Of two axes with the same stride one has a single position, and lies inside the other.
static bool lies_outside(const Layout *layout, int axis, int other) {
    int64_t stride = llabs(layout->strides[axis]), inner = llabs(layout->strides[other]);
    return stride > inner || (stride == inner && axis != other && outer_size(layout, other) == 1);
}

// The innermost of the axes with several positions that lie outside `inner`, or -1.
static int next_outside(const Layout *layout, int rank, int inner) {
    int next = -1;
    for (int axis = 0; axis < rank; axis++)
        if (outer_size(layout, axis) > 1 && lies_outside(layout, axis, inner) &&
            (next < 0 || lies_outside(layout, next, axis)))
            next = axis;
    return next;
}

bool layout_resize(Layout *layout, const Shape *shape, int axis, int64_t size) {
    const Layout old = *layout;
    Shape resized = *shape;
    resized.sizes[axis] = size;
    if (layout_is_contiguous(&old, shape)) {
        *layout = layout_contiguous(&resized);
        layout->any = old.any;
        layout->packing = old.packing;
        layout->offset = old.offset;
        layout->extent += old.offset;
        return true;
    }
    if (layout_may_overlap(&old, shape))
        return false;
    int64_t block = old.padded[axis] / outer_size(&old, axis), lowest, highest;
    layout->padded[axis] = ROUND_UP(size, block);
    for (int inner = axis, outer; (outer = next_outside(&old, shape->rank, inner)) >= 0;
         inner = outer) {
        int64_t gap =
            llabs(old.strides[outer]) - llabs(old.strides[inner]) * outer_size(&old, inner);
        int64_t span;
        if (__builtin_mul_overflow(llabs(layout->strides[inner]), outer_size(layout, inner),
                                   &span) ||
            span > MAX_ELEMENTS)
            return false;
        layout->strides[outer] = old.strides[outer] < 0 ? -(span + gap) : span + gap;
    }
    find_reach(&old, shape->rank, &lowest, &highest);
    int64_t before = old.offset + lowest, after = MAX(old.extent - (old.offset + highest + 1), 0);
    if (!find_reach(layout, shape->rank, &lowest, &highest))
        return false;
    layout->offset = before - lowest;
    layout->extent = layout->offset + (shape_count(&resized) ? highest + 1 + after : 0);
    return !layout_may_overlap(layout, &resized);
}
