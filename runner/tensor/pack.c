#include "tensor/pack.h"

// One side of a copy; `step` is in bytes.
typedef struct Run {
    char *data;
    int64_t step;
} Run;

// Inlined with a constant size, the memcpy becomes one move.
static inline void copy_sized(Run to, Run from, int64_t count, size_t size) {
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
static void transfer(Direction direction, Run dense, int size, const Shape *shape,
                     const Layout *layout, char *buffer) {
    if (shape_count(shape) == 0)
        return;
    opspec_tensor view;
    layout_export(layout, shape, &view);
    int last = shape->rank - 1;
    bool has_rows = last >= 0;
    for (int block = 0; block < layout->block_count; block++)
        has_rows &= layout->block_axis[block] != last;

    Shape rows = *shape;
    int64_t length = 1, step = 0, index[MAX_RANK] = {0};
    if (has_rows) {
        length = shape->sizes[last];
        step = layout->strides[last] * size;
        rows.sizes[last] = 1;
    }
    do {
        Run laid = {buffer + (layout->offset + opspec_offset(&view, index)) * size, step};
        if (direction == TO_BUFFER)
            copy_run(laid, dense, length, size);
        else
            copy_run(dense, laid, length, size);
        dense.data += length * dense.step;
    } while (shape_next(&rows, index));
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
