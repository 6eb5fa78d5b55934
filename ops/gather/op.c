#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/gather/gather.h"

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape, *indices = &call->in[1]->shape;
    Indexing indexing;
    if (!indexing_infer(call, &indexing))
        return false;
    if (x->rank - 1 + indices->rank > MAX_RANK)
        return infer_unbuilt(call, "indices", "y would have more than the limit of %d axes",
                             MAX_RANK);
    Shape shape = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        for (int i = 0; axis == indexing.axis && i < indices->rank; i++)
            shape.sizes[shape.rank++] = indices->sizes[i];
        if (axis != indexing.axis)
            shape.sizes[shape.rank++] = x->sizes[axis];
    }
    return infer_output(call, &shape);
}

static const PortDecl inputs[] = {
    {"x", "The tensor to take from", DTYPES_ALL},
    {"indices", "What to take; a negative index counts from the end", OPSPEC_I64 | OPSPEC_I32,
     OPSPEC_I64},
    {0},
};

static const AttrDecl attrs[] = {{"axis", ATTR_INT, "The axis that indices select on", "0"}, {0}};

static const Operator gather = {
    .name = "gather",
    .summary = "Takes whole slices along one axis by their indices",
    .inputs = inputs,
    .outputs =
        (const PortDecl[]){{"y", "x with the axes of indices in place of that axis", DTYPES_ALL},
                           {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [50, 17]}\n  indices: {shape: [2, 9]}\n",
    .moves_data = true,
    .infer = infer,
    .expose = gather_expose,
    .refuse_data = indexing_refuse,
    .scratch = scratch_of_moves,
    .forward = gather_reference,
    .backward = gather_reference,
};

const Family gather_family = {&gather, 1};
