#include "operator/infer.h"
#include "ops/gather/gather.h"
#include "ops/scatter_elements/scatter_elements.h"

static bool infer(Inference *call) {
    const Tensor *x = call->in[0], *indices = call->in[1], *updates = call->in[2];
    const char *reduction = attrs_text(call->attrs, "reduction");
    bool replaces = strcmp(reduction, "none") == 0;
    Indexing indexing;
    if (!indexing_infer(call, &indexing) || !infer_rank(call, indices, x->shape.rank))
        return false;
    if (!shape_equal(&indices->shape, &updates->shape))
        return infer_invalid(call, "updates", "updates must have the shape %s of indices, not %s",
                             shape_text(&indices->shape).text, shape_text(&updates->shape).text);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (indices->shape.sizes[axis] > x->shape.sizes[axis] &&
            (axis != indexing.axis || (replaces && tensor_count(indices) > 0)))
            return infer_invalid(
                call, "indices", "the shape %s of indices exceeds %s along axis %d%s",
                shape_text(&indices->shape).text, shape_text(&x->shape).text, axis,
                axis == indexing.axis ? ", so an index repeats, which needs a reduction" : "");
    if (updates->dtype != x->dtype)
        return infer_invalid(call, "updates", "x is %s, so updates cannot be %s",
                             dtype_name(x->dtype), dtype_name(updates->dtype));
    if (x->dtype & DTYPES_COMPLEX && !replaces)
        return infer_unbuilt(call, "reduction", "reduction %s takes no complex type", reduction);
    return infer_output(call, &x->shape);
}

static const PortDecl inputs[] = {
    {"x", "The tensor to start from", DTYPES_ALL},
    {"indices", "Where each update goes along the axis; unique without a reduction",
     OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64},
    {"updates", "The values to put in, shaped as indices", DTYPES_ALL},
    {0},
};

static const AttrDecl attrs[] = {
    {"axis", ATTR_INT, "The axis that indices select on", "0"},
    {"reduction", ATTR_TEXT, "How an update joins what is there; none replaces it", "none",
     .choices = "none add mul max min"},
    {0},
};

static const Operator scatter_elements = {
    .name = "scatter_elements",
    .summary = "Puts single elements in place along one axis",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "x with the updates", DTYPES_ALL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [8, 17]}\n  indices: {shape: [8, 5]}\n  updates: {shape: [8, "
               "5]}\nattrs: {axis: 1}\n",
    .moves_data = true,
    .may_seek_least = true,
    .infer = infer,
    .expose = scatter_elements_expose,
    .further_runs = scatter_elements_runs,
    .refuse_data = scatter_elements_refuse,
    .scratch = scatter_elements_scratch,
    .forward = scatter_elements_reference,
    .backward = scatter_elements_reference,
};

const Family scatter_elements_family = {&scatter_elements, 1};
