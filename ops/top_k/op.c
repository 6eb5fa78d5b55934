#include <inttypes.h>

#include "operator/infer.h"
#include "ops/top_k/top_k.h"

static bool infer(Inference *call) {
    Shape shape = call->in[0]->shape;
    int axis;
    if (!infer_axis(call, "axis", attrs_int(call->attrs, "axis"), shape.rank, &axis))
        return false;
    int64_t k = attrs_int(call->attrs, "k");
    if (k < 0 || k > shape.sizes[axis])
        return infer_invalid(call, "k", "k is %" PRId64 ", but axis %d has %" PRId64 " elements", k,
                             axis, shape.sizes[axis]);
    shape.sizes[axis] = k;
    for (int i = 0; i < call->out_count; i++)
        call->out[i].shape = shape;
    return true;
}

static const AttrDecl attrs[] = {
    {"k", ATTR_INT, "How many elements to take from each row", .required = true},
    {"axis", ATTR_INT, "The axis to search along", "-1"},
    {"largest", ATTR_FLAG, "Take the greatest elements, not the least", "true"},
    {"sorted", ATTR_FLAG, "Give the best first; otherwise any order is right", "true"},
    {0},
};

static const PortDecl outputs[] = {
    {"y", "The chosen values", DTYPES_REAL},
    {"indices", "Where each came from", OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64},
    {0},
};

static const Operator top_k = {
    .name = "top_k",
    .summary = "The k greatest or least elements along one axis; NaN is greatest",
    .inputs = (const PortDecl[]){{"x", "The values to search", DTYPES_REAL}, {0}},
    .outputs = outputs,
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [8, 131]}\nattrs: {k: 5}\n",
    .may_lose_nan = true,
    .may_seek_least = true,
    .follows_answers = true,
    .infer = infer,
    .expose = top_k_expose,
    .row_kinds = top_k_row_kinds,
    .scratch = top_k_scratch,
    .forward = top_k_forward,
    .backward = top_k_backward,
};

const Family top_k_family = {&top_k, 1};
