#include "operator/move.h"
#include "ops/slice/slice.h"

typedef struct Slicing {
    Window window;
    int64_t strides[MAX_RANK];
} Slicing;

static int64_t offset(const void *context, int axis, int64_t index) {
    const Slicing *slicing = context;
    return (slicing->window.starts[axis] + index * slicing->window.steps[axis]) *
           slicing->strides[axis];
}

static void list(Move *move, const Reference *reference, const void *context) {
    (void)context;
    const Shape *x = &reference->in[0]->shape;
    Slicing slicing = {slice_window(reference->attrs, x)};
    shape_broadcast_strides(x, x, slicing.strides);
    move_by_axes(move, &slicing.window.shape, offset, &slicing);
}

void slice_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}
