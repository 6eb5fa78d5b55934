#include "operator/infer.h"
#include "operator/move.h"
#include "ops/concat/concat.h"

static void list(Move *move, const Reference *reference, const void *context) {
    (void)context;
    const Shape *first = &reference->in[0]->shape;
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), first->rank);
    int64_t outer = shape_product(first, 0, axis), to = 0;
    for (int64_t slab = 0; slab < outer; slab++) {
        for (int input = 0; input < reference->problem->in_count; input++) {
            int64_t count = shape_product(&reference->in[input]->shape, axis, first->rank);
            if (!move_copy(move, (Span){0, input, to, count}, slab * count))
                return;
            to += count;
        }
    }
}

void concat_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list, .uses_each_once = true});
}
