#include "operator/infer.h"
#include "operator/move.h"
#include "ops/concat/concat.h"

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Shape *y = &problem_result(reference->problem)->shape;
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), y->rank);
    int64_t stride = shape_product(y, axis, y->rank);
    for (int64_t slab = elements.first / stride; slab * stride < elements.end; slab++) {
        int64_t start = slab * stride;
        for (int input = 0; input < reference->problem->in_count; input++) {
            int64_t count = shape_product(&reference->in[input]->shape, axis, y->rank);
            int64_t to = MAX(start, elements.first), end = MIN(start + count, elements.end);
            if (to < end &&
                !move_copy(move, (Span){0, input, to, end - to}, slab * count + to - start))
                return;
            start += count;
        }
    }
}

void concat_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list, .uses_each_once = true});
}
