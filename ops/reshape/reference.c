#include "operator/move.h"
#include "ops/reshape/reshape.h"

static void list_in_order(Move *move, const Reference *reference, Part elements,
                          const void *context) {
    (void)reference, (void)context;
    move_copy(move, (Span){.to = elements.first, .count = elements.end - elements.first},
              elements.first);
}

void reshape_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list_in_order, .uses_each_once = true});
}

static int64_t offset(const void *strides, int axis, int64_t index) {
    return index * ((const int64_t *)strides)[axis];
}

static void list_broadcast(Move *move, const Reference *reference, Part elements,
                           const void *context) {
    (void)context;
    const Shape *y = &problem_result(reference->problem)->shape;
    int64_t strides[MAX_RANK];
    shape_broadcast_strides(&reference->in[0]->shape, y, strides);
    move_by_axes(move, elements, y, offset, strides);
}

void expand_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list_broadcast});
}
