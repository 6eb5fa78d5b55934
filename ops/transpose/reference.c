#include "operator/move.h"
#include "ops/transpose/transpose.h"

static int64_t offset(const void *strides, int axis, int64_t index) {
    return index * ((const int64_t *)strides)[axis];
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Shape *x = &reference->in[0]->shape;
    Shape y = {x->rank};
    int64_t strides[MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        int source = transpose_source(reference->attrs, x->rank, axis);
        y.sizes[axis] = x->sizes[source];
        strides[axis] = shape_product(x, source + 1, x->rank);
    }
    move_by_axes(move, elements, &y, offset, strides);
}

void transpose_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list, .uses_each_once = true});
}
