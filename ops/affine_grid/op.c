#include "operator/infer.h"
#include "ops/affine_grid/affine_grid.h"

static bool infer(Inference *call) {
    const Attr *size = opspec_find(call->attrs, "size");
    if (size->count != 4 && size->count != 5)
        return infer_invalid(call, "size", "size must be [N, C, H, W] or [N, C, D, H, W]");
    for (int i = 0; i < size->count; i++)
        if (size->ints[i] < 0)
            return infer_invalid(call, "size", "size must not be negative");
    int rank = (int)size->count - 2;
    const Shape *theta = &call->in[0]->shape, matrices = {3, {size->ints[0], rank, rank + 1}};
    if (!shape_equal(theta, &matrices))
        return infer_invalid(call, "theta", "for this size theta must have the shape %s, not %s",
                             shape_text(&matrices).text, shape_text(theta).text);
    Shape shape = {rank + 2, {size->ints[0]}};
    for (int i = 0; i < rank; i++)
        shape.sizes[1 + i] = size->ints[2 + i];
    shape.sizes[1 + rank] = rank;
    return infer_output(call, &shape);
}

static const AttrDecl attrs[] = {
    {"size", ATTR_INTS, "The images to be made: [N, C, H, W] or [N, C, D, H, W]", .required = true},
    {"align_corners", ATTR_FLAG, "-1 and 1 are the outer pixels' centres, not edges", "false"},
    {0},
};

static const Operator affine_grid = {
    .name = "affine_grid",
    .summary = "The positions that grid_sample needs to apply an affine map",
    .inputs = (const PortDecl[]){{"theta", "Matrices, [N, 2, 3] or [N, 3, 4]", DTYPES_FLOAT}, {0}},
    .outputs = (const PortDecl[]){{"y", "[N, H, W, 2] or [N, D, H, W, 3]", DTYPES_FLOAT}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  theta: {shape: [2, 2, 3]}\nattrs: {size: [2, 3, 9, 17]}\n",
    .infer = infer,
    .forward = affine_grid_forward,
    .backward = affine_grid_backward,
};

const Family affine_grid_family = {&affine_grid, 1};
