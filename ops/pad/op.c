#include <inttypes.h>

#include "operator/infer.h"
#include "operator/reference.h"
#include "operator/scratch.h"
#include "ops/pad/pad.h"

Margins pad_margins(const Attr *attrs, int rank) {
    const Attr *pads = opspec_find(attrs, "pads"), *axes = opspec_find(attrs, "axes");
    Margins margins = {0};
    for (int64_t i = 0, count = pads->count / 2; i < count; i++) {
        int axis = axis_from_front(axes ? axes->ints[i] : i, rank);
        margins.before[axis] = pads->ints[i];
        margins.after[axis] = pads->ints[count + i];
    }
    return margins;
}

static bool check_pads(Inference *call) {
    const Attr *pads = opspec_find(call->attrs, "pads");
    int axes[MAX_RANK], count;
    if (!infer_axes(call, "axes", call->in[0]->shape.rank, axes, &count))
        return false;
    if (pads->count != 2 * (int64_t)count)
        return infer_invalid(call, "pads", "pads needs %d values, two for each axis, not %" PRId64,
                             2 * count, pads->count);
    for (int64_t i = 0; i < pads->count; i++)
        if (pads->ints[i] < -MAX_ELEMENTS || pads->ints[i] > MAX_ELEMENTS)
            return infer_invalid(call, "pads", "the pad %" PRId64 " is over 2^48 elements",
                                 pads->ints[i]);
    return true;
}

static bool infer(Inference *call) {
    if (!check_pads(call))
        return false;
    const Tensor *x = call->in[0];
    const char *mode = attrs_text(call->attrs, "mode");
    bool is_constant = strcmp(mode, "constant") == 0;
    double value = attrs_real(call->attrs, "constant_value");
    if (is_constant && dtype_is_whole(x->dtype) && dtype_round(x->dtype, value) != value)
        return infer_invalid(call, "constant_value", "x is %s, which cannot hold %g",
                             dtype_name(x->dtype), value);
    Margins margins = pad_margins(call->attrs, x->shape.rank);
    Shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t kept = pad_kept(&margins, &x->shape, axis);
        shape.sizes[axis] += margins.before[axis] + margins.after[axis];
        if (kept < 0)
            return infer_invalid(call, "pads",
                                 "pads crop more than the %" PRId64 " elements of axis %d",
                                 x->shape.sizes[axis], axis);
        if (kept == 0 && shape.sizes[axis] > 0 && !is_constant)
            return infer_invalid(call, "pads", "axis %d has no element for mode %s to repeat", axis,
                                 mode);
    }
    return infer_output(call, &shape);
}

static const AttrDecl attrs[] = {
    {"pads", ATTR_INTS, "What to add before each axis, then after each; a negative one crops",
     .required = true},
    {"mode", ATTR_TEXT, "Where the new elements come from", "constant",
     .choices = "constant reflect edge wrap"},
    {"constant_value", ATTR_REAL, "The value of new elements in mode constant", "0"},
    {"axes", ATTR_INTS, "The axes that pads apply to; all of them if absent"},
    {0},
};

static const Operator pad = {
    .name = "pad",
    .summary = "Extends or crops axes at both ends",
    .inputs = (const PortDecl[]){{"x", "The tensor to pad", DTYPES_ALL}, {0}},
    .outputs = (const PortDecl[]){{"y", "x with its margins", DTYPES_ALL}, {0}},
    .attrs = attrs,
    .example =
        "inputs:\n  x: {shape: [2, 9, 17]}\nattrs: {pads: [0, 1, 2, 0, 3, 1], mode: reflect}\n",
    .moves_data = true,
    .infer = infer,
    .scratch = scratch_of_moves,
    .forward = pad_reference,
    .backward = pad_reference,
};

const Family pad_family = {&pad, 1};
