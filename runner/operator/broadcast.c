#include "operator/broadcast.h"

#include "tensor/prefetch.h"

Broadcast broadcast_to(const Tensor *tensor, const Shape *target) {
    int64_t strides[MAX_RANK], parts = dtype_info(tensor->dtype)->parts;
    shape_broadcast_strides(&tensor->shape, target, strides);
    Broadcast broadcast = {tensor, 1, {parts}, {1}};
    for (int axis = target->rank - 1; axis >= 0; axis--) {
        int last = broadcast.rank - 1;
        int64_t size = target->sizes[axis], stride = strides[axis] * parts;
        if (size == 1)
            continue;
        if (broadcast.sizes[last] == 1) {
            broadcast.sizes[last] = size;
            broadcast.strides[last] = stride;
        } else if (stride == broadcast.strides[last] * broadcast.sizes[last]) {
            broadcast.sizes[last] *= size;
        } else {
            broadcast.sizes[broadcast.rank] = size;
            broadcast.strides[broadcast.rank++] = stride;
        }
    }
    return broadcast;
}

Stretch broadcast_stretch(const Broadcast *broadcast, int64_t first, int64_t limit) {
    int64_t left = broadcast->sizes[0] - first % broadcast->sizes[0];
    Stretch stretch = {0, broadcast->strides[0], MIN(left, limit)};
    for (int axis = 0; axis < broadcast->rank; axis++) {
        stretch.source += first % broadcast->sizes[axis] * broadcast->strides[axis];
        first /= broadcast->sizes[axis];
    }
    return stretch;
}

void broadcast_load(const Broadcast *broadcast, int64_t first, int64_t count, double *values) {
    const Tensor *tensor = broadcast->tensor;
    for (int64_t done = 0; done < count;) {
        Stretch stretch = broadcast_stretch(broadcast, first + done, count - done);
        int64_t distinct = stretch.step ? stretch.count : 1;
        dtype_load(tensor->dtype, tensor->data, stretch.source, distinct, values + done);
        tensor_prefetch(tensor, stretch.source + distinct, distinct);
        for (int64_t i = distinct; i < stretch.count; i++)
            values[done + i] = values[done];
        done += stretch.count;
    }
}

void broadcast_load_integers(const Broadcast *broadcast, int64_t first, int64_t count,
                             int64_t *values) {
    const Tensor *tensor = broadcast->tensor;
    for (int64_t done = 0; done < count;) {
        Stretch stretch = broadcast_stretch(broadcast, first + done, count - done);
        int64_t distinct = stretch.step ? stretch.count : 1;
        dtype_load_integers(tensor->dtype, tensor->data, stretch.source, distinct, values + done);
        for (int64_t i = distinct; i < stretch.count; i++)
            values[done + i] = values[done];
        done += stretch.count;
    }
}
