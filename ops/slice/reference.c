#include "operator/move.h"
#include "ops/slice/slice.h"

typedef struct Slicing {
    Cut cut;
    int64_t strides[MAX_RANK];
} Slicing;

static int64_t offset(const void *context, int axis, int64_t index) {
    const Slicing *slicing = context;
    return (slicing->cut.starts[axis] + index * slicing->cut.steps[axis]) * slicing->strides[axis];
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Shape *x = &reference->in[0]->shape;
    Slicing slicing = {slice_cut(reference->attrs, x)};
    shape_broadcast_strides(x, x, slicing.strides);
    move_by_axes(move, elements, &slicing.cut.shape, offset, &slicing);
}

void slice_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}
