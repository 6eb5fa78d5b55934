#include "operator/infer.h"
#include "ops/arg_max/arg_max.h"

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    int axis;
    if (!infer_axis(call, "axis", attrs_int(call->attrs, "axis"), x->rank, &axis))
        return false;
    if (x->sizes[axis] == 0)
        return infer_invalid(call, "x", "axis %d is empty, so it has no element to choose", axis);
    Shape shape = {0};
    for (int i = 0; i < x->rank; i++)
        if (i != axis || attrs_int(call->attrs, "keepdims"))
            shape.sizes[shape.rank++] = i == axis ? 1 : x->sizes[i];
    return infer_output(call, &shape);
}

static const AttrDecl attrs[] = {
    {"axis", ATTR_INT, "The axis to search along", "0"},
    {"keepdims", ATTR_FLAG, "Keep that axis, with size 1", "true"},
    {"select_last_index", ATTR_FLAG, "Among equals give the last index, not the first", "false"},
    {0},
};

static const PortDecl inputs[] = {{"x", "The values to search", DTYPES_REAL}, {0}};
static const PortDecl outputs[] = {{"y", "The indices", OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64}, {0}};

#define SEARCH(op, extreme)                                                                        \
    {                                                                                              \
        .name = #op,                                                                               \
        .summary = "The index of the " extreme " element along one axis; NaN is " extreme,         \
        .inputs = inputs, .outputs = outputs, .attrs = attrs,                                      \
        .example = "inputs:\n  x: {shape: [8, 131]}\nattrs: {axis: 1}\n", .infer = infer,          \
        .may_lose_nan = true, .may_seek_least = true, .expose = arg_max_expose,                    \
        .row_kinds = arg_max_row_kinds, .forward = arg_max_forward,                                \
    }

static const Operator searches[] = {SEARCH(arg_max, "greatest"), SEARCH(arg_min, "least")};

const Family arg_max_family = {searches, LENGTH(searches)};
