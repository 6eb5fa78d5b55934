#include "operator/infer.h"
#include "ops/cum_sum/cum_sum.h"

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    int axis;
    return infer_axis(call, "axis", attrs_int(call->attrs, "axis"), x->rank, &axis) &&
           infer_output(call, x);
}

static const AttrDecl attrs[] = {
    {"axis", ATTR_INT, "The axis to sum along", .required = true},
    {"exclusive", ATTR_FLAG, "Leave each element out of its own sum", "false"},
    {"reverse", ATTR_FLAG, "Sum from the end of the axis", "false"},
    {0},
};

static const Operator cum_sum = {
    .name = "cum_sum",
    .summary = "Running sums along one axis",
    .inputs = (const PortDecl[]){{"x", "The terms", DTYPES_REAL}, {0}},
    .outputs = (const PortDecl[]){{"y", "The sum up to each term", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [8, 131]}\nattrs: {axis: 1}\n",
    .adds_products = true,
    .infer = infer,
    .scratch = cum_sum_scratch,
    .forward = cum_sum_reference,
    .backward = cum_sum_reference,
};

const Family cum_sum_family = {&cum_sum, 1};
