#include <inttypes.h>

#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/indexing_nd/indexing_nd.h"
#include "ops/scatter_elements/scatter_elements.h"

// Gives the shape of all the slices that the indices name.
static bool infer_slices(Inference *call, int batch_axes, int least_depth, Shape *shape) {
    const Shape *x = &call->in[X]->shape, *indices = &call->in[INDICES]->shape;
    int64_t depth = indices->sizes[indices->rank - 1];
    if (depth < least_depth || depth > x->rank - batch_axes)
        return infer_invalid(call, "indices",
                             "the last axis of indices must have from %d to %d elements, one for "
                             "each axis of x that is indexed, not %" PRId64,
                             least_depth, x->rank - batch_axes, depth);
    int end = batch_axes + (int)depth;
    if (shape_count(indices) > 0 && shape_product(x, batch_axes, end) == 0)
        return infer_invalid(call, "indices",
                             "an indexed axis of x is empty, so no index is valid");
    if (indices->rank - 1 + x->rank - end > MAX_RANK)
        return infer_unbuilt(call, "indices",
                             "the slices would have more than the limit of %d axes", MAX_RANK);
    *shape = *indices;
    shape->rank--;
    for (int axis = end; axis < x->rank; axis++)
        shape->sizes[shape->rank++] = x->sizes[axis];
    return true;
}

static bool have_axes(Inference *call) {
    for (int slot = X; slot <= INDICES; slot++)
        if (call->in[slot]->shape.rank == 0)
            return infer_invalid(call, call->in[slot]->name, "%s must have at least one axis",
                                 call->in[slot]->name);
    return true;
}

static bool infer_gather(Inference *call) {
    const Shape *x = &call->in[X]->shape, *indices = &call->in[INDICES]->shape;
    int64_t batch_axes = attrs_int(call->attrs, "batch_dims");
    if (!have_axes(call))
        return false;
    if (batch_axes < 0 || batch_axes >= MIN(x->rank, indices->rank))
        return infer_invalid(call, "batch_dims", "batch_dims must be from 0 to %d, not %" PRId64,
                             MIN(x->rank, indices->rank) - 1, batch_axes);
    for (int axis = 0; axis < batch_axes; axis++)
        if (x->sizes[axis] != indices->sizes[axis])
            return infer_invalid(call, "indices",
                                 "the shapes %s of x and %s of indices differ on the batch axis %d",
                                 shape_text(x).text, shape_text(indices).text, axis);
    Shape shape;
    return infer_slices(call, (int)batch_axes, 1, &shape) && infer_output(call, &shape);
}

static bool infer_scatter(Inference *call) {
    const Tensor *x = call->in[X], *updates = call->in[UPDATES];
    Shape shape = {0};
    if (!have_axes(call) || !infer_slices(call, 0, 0, &shape) || !infer_shape(call, updates, shape))
        return false;
    if (updates->dtype != x->dtype)
        return infer_invalid(call, "updates", "x is %s, so updates cannot be %s",
                             dtype_name(x->dtype), dtype_name(updates->dtype));
    if (x->dtype & DTYPES_COMPLEX && !replaces_slices(call->attrs))
        return infer_unbuilt(call, "reduction", "reduction %s takes no complex type",
                             attrs_text(call->attrs, "reduction"));
    Slices slices = slices_of(&(Problem){.attrs = call->attrs, .in = (Tensor **)call->in});
    if (replaces_slices(call->attrs) && slices.rows > slices.choices)
        return infer_invalid(call, "indices",
                             "indices names %" PRId64 " slices and x has %" PRId64
                             ", so one repeats, which needs a reduction",
                             slices.rows, slices.choices);
    return infer_output(call, &x->shape);
}

static const PortDecl gather_inputs[] = {
    {"x", "The tensor to take from", DTYPES_ALL},
    {"indices",
     "Each row indexes the first axes of x after the batch axes; a negative index counts from the "
     "end",
     OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64},
    {0},
};

static const PortDecl scatter_inputs[] = {
    {"x", "The tensor to start from", DTYPES_ALL},
    {"indices", "Each row indexes the first axes of x; unique without a reduction",
     OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64},
    {"updates", "A slice for each row of indices", DTYPES_ALL},
    {0},
};

static const AttrDecl gather_attrs[] = {
    {"batch_dims", ATTR_INT, "How many of their first axes x and indices share", "0"},
    {0},
};

static const AttrDecl scatter_attrs[] = {
    {"reduction", ATTR_TEXT, "How an update joins what is there; none replaces it", "none",
     .choices = "none add mul max min"},
    {0},
};

static const Operator operators[] = {
    {
        .name = "gather_nd",
        .summary = "Takes slices by their indices along several axes",
        .inputs = gather_inputs,
        .outputs = (const PortDecl[]){{"y", "A slice for each row of indices", DTYPES_ALL}, {0}},
        .attrs = gather_attrs,
        .example = "inputs:\n  x: {shape: [5, 7, 17]}\n  indices: {shape: [9, 2]}\n",
        .moves_data = true,
        .infer = infer_gather,
        .expose = indexing_nd_expose,
        .refuse_data = indexing_nd_refuse,
        .scratch = scratch_of_moves,
        .forward = gather_nd_reference,
        .backward = gather_nd_reference,
    },
    {
        .name = "scatter_nd",
        .summary = "Puts slices in place by their indices along several axes",
        .inputs = scatter_inputs,
        .outputs = (const PortDecl[]){{"y", "x with the updates", DTYPES_ALL}, {0}},
        .attrs = scatter_attrs,
        .example = "inputs:\n  x: {shape: [5, 7, 17]}\n  indices: {shape: [9, 2]}\n  updates: "
                   "{shape: [9, 17]}\n",
        .moves_data = true,
        .may_seek_least = true,
        .infer = infer_scatter,
        .expose = indexing_nd_expose,
        .further_runs = scatter_elements_runs,
        .refuse_data = indexing_nd_refuse,
        .scratch = scatter_elements_scratch,
        .forward = scatter_nd_reference,
        .backward = scatter_nd_reference,
    },
};

const Family indexing_nd_family = {operators, LENGTH(operators)};
