#include "tensor/pack.h"

// One side of a copy; `step` is in bytes.
typedef struct Run {
    char *data;
    int64_t step;
} Run;

// Inlined with a constant size, the memcpy becomes one move.
static inline void copy_sized(Run to, Run from, int64_t count, size_t size) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        memcpy(to.data + i * to.step, from.data + i * from.step, size);
}

static void copy_run(Run to, Run from, int64_t count, int size) {
    if (to.step == size && from.step == size)
        memcpy(to.data, from.data, (size_t)(count * size));
    else if (size == 4)
        copy_sized(to, from, count, 4);
    else if (size == 2)
        copy_sized(to, from, count, 2);
    else
        copy_sized(to, from, count, (size_t)size);
}

typedef enum Direction { TO_BUFFER, FROM_BUFFER } Direction;

// Copies a row at a time, or an element at a time if the last axis is split into blocks.
typedef struct Transfer {
    Direction direction;
    Run dense, laid; // each at its first element, with the step along a row
    int size;
    int64_t length;
    opspec_tensor view;

    // The rows are walked with the axes in this order.
    int axes[MAX_RANK];
    Shape rows;
    int64_t dense_strides[MAX_RANK];
} Transfer;

static void transfer_rows(Part part, void *context) {
    const Transfer *t = context;
    int64_t place[MAX_RANK], index[MAX_RANK] = {0};
    shape_unflatten(&t->rows, part.first, place);
    for (int64_t row = part.first; row < part.end; row++, shape_next(&t->rows, place)) {
        Run dense = t->dense, laid = t->laid;
        for (int i = 0; i < t->rows.rank; i++) {
            index[t->axes[i]] = place[i];
            dense.data += place[i] * t->dense_strides[i] * dense.step;
        }
        laid.data += opspec_offset(&t->view, index) * t->size;
        if (t->direction == TO_BUFFER)
            copy_run(laid, dense, t->length, t->size);
        else
            copy_run(dense, laid, t->length, t->size);
    }
}

// The axis along which neighbours in the buffer lie, or -1. Rows that differ only there share their
// cache lines.
static int innermost_axis(const Shape *shape, const Layout *layout) {
    if (layout->block_count)
        return layout->block_axis[layout->block_count - 1];
    for (int axis = 0; axis < shape->rank; axis++)
        if (layout->strides[axis] == 1 && shape->sizes[axis] > 1)
            return axis;
    return -1;
}

static void transfer(Direction direction, Run dense, int size, const Shape *shape,
                     const Layout *layout, char *buffer) {
    if (shape_count(shape) == 0)
        return;
    Transfer t = {direction, dense, {buffer + layout->offset * size}, size, 1, .rows = *shape};
    layout_export(layout, shape, &t.view);
    bool has_rows = shape->rank > 0;
    for (int block = 0; block < layout->block_count; block++)
        has_rows &= layout->block_axis[block] != shape->rank - 1;
    if (has_rows) {
        t.length = shape->sizes[--t.rows.rank];
        t.laid.step = layout->strides[t.rows.rank] * size;
    }

    // Where elements share memory, the order of writing decides.
    bool is_ordered = direction == TO_BUFFER && layout_may_overlap(layout, shape);
    int fastest = is_ordered ? -1 : innermost_axis(shape, layout), last = t.rows.rank - 1;
    for (int i = 0; i <= last; i++) {
        bool has_moved = fastest >= 0 && i >= fastest;
        t.axes[i] = !has_moved ? i : i == last ? fastest : i + 1;
        t.rows.sizes[i] = shape->sizes[t.axes[i]];
        t.dense_strides[i] = shape_product(shape, t.axes[i] + 1, shape->rank);
    }
    int64_t count = shape_count(&t.rows);
    parallel_for((Loop){count, is_ordered ? count : PARALLEL_GRAIN / t.length + 1}, transfer_rows,
                 &t);
}

void pack(const Tensor *tensor, const Layout *layout, void *buffer) {
    int size = dtype_info(tensor->dtype)->size;
    transfer(TO_BUFFER, (Run){tensor->data, size}, size, &tensor->shape, layout, buffer);
}

void unpack(Tensor *tensor, const Layout *layout, const void *buffer) {
    int size = dtype_info(tensor->dtype)->size;
    transfer(FROM_BUFFER, (Run){tensor->data, size}, size, &tensor->shape, layout, (char *)buffer);
}

void pack_constant(const void *element, Dtype dtype, const Shape *shape, const Layout *layout,
                   void *buffer) {
    transfer(TO_BUFFER, (Run){(char *)element, 0}, dtype_info(dtype)->size, shape, layout, buffer);
}

void settle_overlap(Tensor *tensor, const Layout *layout, Arena *arena) {
    if (!layout_may_overlap(layout, &tensor->shape))
        return;
    // Walking every axis backwards writes the first of the sharers last.
    Layout reversed = *layout;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        reversed.offset += layout->strides[axis] * (tensor->shape.sizes[axis] - 1);
        reversed.strides[axis] = -layout->strides[axis];
    }
    int size = dtype_info(tensor->dtype)->size;
    char *buffer = arena_bulk(arena, (size_t)(layout->extent * size));
    Run from_the_end = {(char *)tensor->data + tensor_bytes(tensor) - size, -size};
    transfer(TO_BUFFER, from_the_end, size, &tensor->shape, &reversed, buffer);
    unpack(tensor, layout, buffer);
    tensor->is_random = false;
}
