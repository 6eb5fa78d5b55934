#include "operator/infer.h"

#include <inttypes.h>

static const char *axes_noun(int count) {
    return count == 1 ? "axis" : "axes";
}

bool infer_axis(Inference *call, const char *name, int64_t axis, int rank, int *from_front) {
    if (axis < -rank || axis >= rank)
        return infer_invalid(call, name, "axis %" PRId64 " is out of range for %d %s", axis, rank,
                             axes_noun(rank));
    *from_front = axis_from_front(axis, rank);
    return true;
}

bool infer_axes(Inference *call, const char *name, int rank, int *axes, int *count) {
    const Attr *attr = opspec_find(call->attrs, name);
    bool seen[MAX_RANK] = {false};
    *count = 0;
    for (int64_t i = 0; i < (attr ? attr->count : rank); i++) {
        int axis = 0;
        if (!infer_axis(call, name, attr ? attr->ints[i] : i, rank, &axis))
            return false;
        if (seen[axis])
            return infer_invalid(call, name, "%s names axis %d twice", name, axis);
        seen[axis] = true;
        axes[(*count)++] = axis;
    }
    return true;
}

bool infer_rank(Inference *call, const Tensor *input, int rank) {
    if (input->shape.rank == rank)
        return true;
    return infer_invalid(call, input->name, "%s must have %d %s, but its shape is %s", input->name,
                         rank, axes_noun(rank), shape_text(&input->shape).text);
}

bool infer_shape(Inference *call, const Tensor *input, Shape wanted) {
    if (!input || shape_equal(&input->shape, &wanted))
        return true;
    return infer_invalid(call, input->name, "%s must have the shape %s, not %s", input->name,
                         shape_text(&wanted).text, shape_text(&input->shape).text);
}

bool infer_broadcasts_to(Inference *call, const Tensor *input, const Shape *target) {
    Shape both;
    if (!input || (shape_broadcast(&input->shape, target, &both) && shape_equal(&both, target)))
        return true;
    return infer_invalid(call, input->name, "the shape %s of %s does not broadcast to %s",
                         shape_text(&input->shape).text, input->name, shape_text(target).text);
}

bool infer_float_type(Inference *call, const char *name) {
    const Attr *type = opspec_find(call->attrs, name);
    if (!type || dtype_parse(type->text) & DTYPES_FLOAT)
        return true;
    return infer_invalid(call, name, "%s must be f64, f32, f16 or bf16, not %s", name, type->text);
}

bool infer_broadcast(Inference *call, Shape *shape) {
    *shape = (Shape){0};
    for (int i = 0; i < call->in_count; i++) {
        const Tensor *input = call->in[i];
        Shape before = *shape;
        if (input && !shape_broadcast(&before, &input->shape, shape))
            return infer_invalid(call, input->name, "the shape %s of %s does not broadcast with %s",
                                 shape_text(&input->shape).text, input->name,
                                 shape_text(&before).text);
    }
    if (!shape_is_valid(shape))
        return infer_unbuilt(call, NULL, "the inputs broadcast to %s, which is over 2^48 elements",
                             shape_text(shape).text);
    return true;
}

bool infer_output(Inference *call, const Shape *shape) {
    if (!shape_is_valid(shape))
        return infer_invalid(call, NULL, "the output's shape %s is over 2^48 elements",
                             shape_text(shape).text);
    call->out[0].shape = *shape;
    return true;
}

bool infer_same_field(Inference *call) {
    const Tensor *first = call->in[0];
    for (int i = 1; i < call->in_count; i++) {
        const Tensor *input = call->in[i];
        if (input && dtype_info(input->dtype)->parts != dtype_info(first->dtype)->parts)
            return infer_invalid(
                call, input->name, "%s is %s and %s is %s, but complex and real types do not mix",
                first->name, dtype_name(first->dtype), input->name, dtype_name(input->dtype));
    }
    return true;
}

bool infer_elementwise(Inference *call) {
    Shape shape;
    return infer_broadcast(call, &shape) && infer_output(call, &shape);
}
