#include "operator/infer.h"
#include "operator/move.h"
#include "ops/split/split.h"

static void list(Move *move, const Reference *reference, const void *context) {
    (void)context;
    const Problem *problem = reference->problem;
    const Shape *x = &reference->in[0]->shape;
    Tensor *const *parts = problem->backward ? problem->dy : problem->out;
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), x->rank);
    int64_t stride = shape_product(x, axis, x->rank), start = 0;
    for (int part = 0; part < (problem->backward ? problem->dy_count : problem->out_count);
         part++) {
        int64_t count = shape_product(&parts[part]->shape, axis, x->rank);
        for (int64_t slab = 0; slab * count < tensor_count(parts[part]); slab++)
            if (!move_copy(move, (Span){part, 0, slab * count, count}, start + slab * stride))
                return;
        start += count;
    }
}

void split_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list, .uses_each_once = true});
}
