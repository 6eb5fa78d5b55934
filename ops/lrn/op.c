#include "operator/infer.h"
#include "ops/lrn/lrn.h"

static bool infer(Inference *call) {
    const Shape *shape = &call->in[0]->shape;
    if (shape->rank < 2)
        return infer_invalid(call, "x", "x must have 2 or more axes, but its shape is %s",
                             shape_text(shape).text);
    if (attrs_int(call->attrs, "size") < 1)
        return infer_invalid(call, "size", "size must be at least 1");
    return infer_output(call, shape);
}

static const AttrDecl attrs[] = {
    {"size", ATTR_INT, "Channels in a window. An even one reaches further ahead than back",
     .required = true},
    {"alpha", ATTR_REAL, "The weight of the window's mean square", "0.0001"},
    {"beta", ATTR_REAL, "The exponent", "0.75"},
    {"bias", ATTR_REAL, "Added under the exponent", "1"},
    {0},
};

static const Operator lrn = {
    .name = "lrn",
    .summary = "x / (bias + alpha / size * sum(x^2))^beta, summing over neighbouring channels",
    .inputs = (const PortDecl[]){{"x", "[N, C, ...]", DTYPES_FLOAT}, {0}},
    .outputs = (const PortDecl[]){{"y", "With the shape of x", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 19, 5, 7]}\nattrs: {size: 5}\n",
    .infer = infer,
    .expose = lrn_expose,
    .scratch = lrn_scratch,
    .forward = lrn_reference,
    .backward = lrn_reference,
};

const Family lrn_family = {&lrn, 1};
