#include "operator/infer.h"
#include "operator/move.h"
#include "ops/split/split.h"

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Problem *problem = reference->problem;
    const Shape *x = &reference->in[0]->shape;
    Tensor *const *parts = problem->backward ? problem->dy : problem->out;
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), x->rank);
    int64_t stride = shape_product(x, axis, x->rank), start = 0, before = 0;
    for (int part = 0; part < (problem->backward ? problem->dy_count : problem->out_count);
         part++) {
        int64_t count = shape_product(&parts[part]->shape, axis, x->rank);
        int64_t end = MIN(elements.end - before, tensor_count(parts[part]));
        for (Span span = {part, 0, MAX(elements.first - before, 0)}; span.to < end;
             span.to += span.count) {
            span.count = MIN(count - span.to % count, end - span.to);
            if (!move_copy(move, span, start + span.to / count * stride + span.to % count))
                return;
        }
        start += count;
        before += tensor_count(parts[part]);
    }
}

void split_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list, .uses_each_once = true});
}
