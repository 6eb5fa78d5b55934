#include "operator/infer.h"
#include "operator/sampler.h"
#include "ops/spatial_transformer/spatial_transformer.h"

static bool infer(Inference *call) {
    const Tensor *x = call->in[0], *theta = call->in[1];
    if (!infer_rank(call, x, 4) || !infer_shape(call, theta, (Shape){3, {x->shape.sizes[0], 2, 3}}))
        return false;
    const Attr *size = opspec_find(call->attrs, "size");
    if (size->count != 2 || size->ints[0] < 0 || size->ints[1] < 0)
        return infer_invalid(call, "size", "size must be a height and a width, neither negative");
    Shape shape = {4, {x->shape.sizes[0], x->shape.sizes[1], size->ints[0], size->ints[1]}};
    return infer_output(call, &shape);
}

static const PortDecl inputs[] = {
    {"x", "Images, [N, C, H, W]", DTYPES_FLOAT},
    {"theta", "For each image, the map from output to input (x, y), [N, 2, 3]", DTYPES_FLOAT},
    {0},
};

static const Operator spatial_transformer = {
    .name = "spatial_transformer",
    .summary = "Samples images bilinearly on an affine grid, corners aligned, with zeros outside",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "The samples, [N, C, size]", DTYPES_FLOAT}, {0}},
    .attrs = (const AttrDecl[]){{"size", ATTR_INTS, "The output's [H, W]", .required = true}, {0}},
    .example = "inputs:\n  x: {shape: [2, 5, 10, 12]}\n  theta: {shape: [2, 2, 3]}\n"
               "attrs: {size: [9, 11]}\n",
    .infer = infer,
    .expose = spatial_transformer_expose,
    .scratch = sampler_scratch,
    .forward = spatial_transformer_reference,
    .backward = spatial_transformer_reference,
};

const Family spatial_transformer_family = {&spatial_transformer, 1};
