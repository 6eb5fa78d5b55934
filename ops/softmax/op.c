#include "operator/infer.h"
#include "ops/softmax/softmax.h"

static bool infer(Inference *call) {
    const Shape *shape = &call->in[0]->shape;
    int axis;
    return infer_axis(call, "axis", attrs_int(call->attrs, "axis"), shape->rank, &axis) &&
           infer_output(call, shape);
}

static const Operator softmax = {
    .name = "softmax",
    .summary = "exp(x) over its sum along one axis",
    .inputs = (const PortDecl[]){{"x", "The logits", DTYPES_FLOAT}, {0}},
    .outputs = (const PortDecl[]){{"y", "The probabilities", DTYPES_REAL}, {0}},
    .attrs = (const AttrDecl[]){{"axis", ATTR_INT, "The axis that sums to 1", "-1"}, {0}},
    .implementations = "onednn cudnn torch torch-cuda onnxruntime",
    .example = "inputs:\n  x: {shape: [8, 131]}\nattrs: {axis: -1}\n",
    .infer = infer,
    .expose = softmax_expose,
    .forward = softmax_forward,
    .backward = softmax_backward,
};

const Family softmax_family = {&softmax, 1};
