#include "shrink/repro.h"

#include "tensor/pack.h"

static int64_t first_kept(const Tensor *from, const Shape *shape, Crop crop, int axis) {
    return crop == CROP_KEEP_BACK ? from->shape.sizes[axis] - shape->sizes[axis] : 0;
}

static void crop_entries(const Tensor *from, Crop crop, Tensor *to, Arena *arena) {
    const Sparse *all = from->sparse;
    Sparse *kept = to->sparse = ARENA_NEW(arena, Sparse, 1);
    *kept = (Sparse){all->format, 0, ARENA_NEW(arena, int32_t, all->count),
                     ARENA_NEW(arena, int32_t, all->count)};
    int size = dtype_info(from->dtype)->size;
    to->data = arena_bulk(arena, tensor_bytes(from));
    for (int64_t i = 0; i < all->count; i++) {
        int64_t row = all->rows[i] - first_kept(from, &to->shape, crop, 0);
        int64_t column = all->columns[i] - first_kept(from, &to->shape, crop, 1);
        if (row < 0 || row >= to->shape.sizes[0] || column < 0 || column >= to->shape.sizes[1])
            continue;
        kept->rows[kept->count] = (int32_t)row;
        kept->columns[kept->count] = (int32_t)column;
        memcpy((char *)to->data + kept->count++ * size, (char *)from->data + i * size,
               (size_t)size);
    }
}

static bool fits_within(const Shape *shape, const Shape *room) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->sizes[axis] > room->sizes[axis])
            return false;
    return shape->rank == room->rank;
}

Tensor tensor_crop(const Tensor *from, const Shape *shape, Crop crop, Arena *arena) {
    Tensor to = {from->name, from->dtype, *shape};
    if (!fits_within(shape, &from->shape))
        return to;
    if (from->sparse) {
        crop_entries(from, crop, &to, arena);
        return to;
    }
    Layout window = layout_contiguous(&from->shape);
    for (int axis = 0; axis < shape->rank; axis++)
        window.offset += window.strides[axis] * first_kept(from, shape, crop, axis);
    to.data = arena_bulk(arena, tensor_bytes(&to));
    unpack(&to, &window, from->data);
    return to;
}
