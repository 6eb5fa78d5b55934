#include <inttypes.h>

#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/slice/slice.h"

static int64_t clamp_index(int64_t index, int64_t size, int64_t low, int64_t high) {
    int64_t from_front = index < 0 ? index + size : index;
    return MIN(MAX(from_front, low), high);
}

Cut slice_cut(const Attr *attrs, const Shape *x) {
    const Attr *starts = opspec_find(attrs, "starts"), *ends = opspec_find(attrs, "ends");
    const Attr *axes = opspec_find(attrs, "axes"), *steps = opspec_find(attrs, "steps");
    Cut cut = {*x};
    for (int axis = 0; axis < x->rank; axis++)
        cut.steps[axis] = 1;
    for (int64_t i = 0; i < starts->count; i++) {
        int axis = axis_from_front(axes ? axes->ints[i] : i, x->rank);
        int64_t size = x->sizes[axis], step = steps ? steps->ints[i] : 1;
        step = MIN(MAX(step, -MAX_ELEMENTS), MAX_ELEMENTS); // any longer step takes one element too
        int64_t start = clamp_index(starts->ints[i], size, 0, size - (step < 0));
        int64_t end = clamp_index(ends->ints[i], size, -(step < 0), size - (step < 0));
        int64_t distance = step < 0 ? start - end : end - start;
        cut.shape.sizes[axis] = distance > 0 ? DIVIDE_UP(distance, MAX(step, -step)) : 0;
        cut.starts[axis] = start;
        cut.steps[axis] = step;
    }
    return cut;
}

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    int64_t count = opspec_find(call->attrs, "starts")->count;
    const char *const lists[] = {"ends", "axes", "steps"};
    for (size_t i = 0; i < LENGTH(lists); i++) {
        const Attr *attr = opspec_find(call->attrs, lists[i]);
        if (attr && attr->count != count)
            return infer_invalid(call, attr->name,
                                 "%s has %" PRId64 " values, but starts has %" PRId64, attr->name,
                                 attr->count, count);
    }
    int axes[MAX_RANK], axis_count;
    if (!infer_axes(call, "axes", x->rank, axes, &axis_count))
        return false;
    if (count > x->rank)
        return infer_invalid(call, "starts",
                             "starts has %" PRId64 " values, but the shape of x is %s", count,
                             shape_text(x).text);
    const Attr *steps = opspec_find(call->attrs, "steps");
    for (int64_t i = 0; steps && i < count; i++)
        if (steps->ints[i] == 0)
            return infer_invalid(call, "steps", "a step cannot be 0");
    Cut cut = slice_cut(call->attrs, x);
    return infer_output(call, &cut.shape);
}

static const AttrDecl attrs[] = {
    {"starts", ATTR_INTS, "The first index on each axis; a negative one counts from the end",
     .required = true},
    {"ends", ATTR_INTS, "The index to stop before; clamped to the axis, as starts are",
     .required = true},
    {"axes", ATTR_INTS, "The axes that those apply to; the leading ones if absent"},
    {"steps", ATTR_INTS, "The distance between indices, negative to go back; 1 if absent"},
    {0},
};

static const Operator slice = {
    .name = "slice",
    .summary = "Takes evenly spaced indices along some axes",
    .inputs = (const PortDecl[]){{"x", "The tensor to take from", DTYPES_ALL}, {0}},
    .outputs = (const PortDecl[]){{"y", "The elements taken", DTYPES_ALL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [8, 131]}\nattrs: {starts: [3], ends: [-1], axes: [1], "
               "steps: [2]}\n",
    .moves_data = true,
    .infer = infer,
    .scratch = scratch_of_moves,
    .forward = slice_reference,
    .backward = slice_reference,
};

const Family slice_family = {&slice, 1};
