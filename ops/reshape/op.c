// The operators that are told their output's shape.
#include <inttypes.h>

#include "operator/infer.h"
#include "ops/reshape/reshape.h"

static bool read_shape(Inference *call, int64_t least, Shape *shape) {
    const Attr *attr = opspec_find(call->attrs, "shape");
    if (attr->count > MAX_RANK)
        return infer_unbuilt(call, "shape", "a tensor has at most %d axes", MAX_RANK);
    for (*shape = (Shape){0}; shape->rank < attr->count; shape->rank++) {
        int64_t size = attr->ints[shape->rank];
        if (size < least)
            return infer_invalid(call, "shape", "%" PRId64 " is not a size", size);
        shape->sizes[shape->rank] = size;
    }
    return true;
}

static bool infer_reshape(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    Shape written = {0};
    if (!read_shape(call, -1, &written))
        return false;
    Shape y = written;
    int open = -1;
    for (int axis = 0; axis < y.rank; axis++) {
        if (y.sizes[axis] == -1) {
            if (open >= 0)
                return infer_invalid(call, "shape", "only one size can be -1");
            open = axis;
            y.sizes[axis] = 1;
        } else if (y.sizes[axis] == 0 && !opspec_find(call->attrs, "allowzero")->ints[0]) {
            if (axis >= x->rank)
                return infer_invalid(call, "shape",
                                     "a 0 keeps the size of that axis, but x has no axis %d; for "
                                     "a size of 0, set allowzero",
                                     axis);
            y.sizes[axis] = x->sizes[axis];
        }
    }
    if (!infer_output(call, &y))
        return false;
    if (open >= 0 && shape_count(&y) == 0)
        return infer_invalid(call, "shape", "beside a size of 0, -1 could be any size");
    if (open >= 0)
        y.sizes[open] = shape_count(x) / shape_count(&y);
    if (shape_count(&y) != shape_count(x))
        return infer_invalid(call, "shape", "the %" PRId64 " elements of x, %s, do not fill %s",
                             shape_count(x), shape_text(x).text, shape_text(&written).text);
    return infer_output(call, &y);
}

static bool infer_expand(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    Shape written = {0}, y;
    if (!read_shape(call, 0, &written))
        return false;
    if (!shape_broadcast(x, &written, &y))
        return infer_invalid(call, "shape", "the shape %s of x does not broadcast with %s",
                             shape_text(x).text, shape_text(&written).text);
    return infer_output(call, &y);
}

static const AttrDecl reshape_attrs[] = {
    {"shape", ATTR_INTS, "The shape of y. One size may be -1, for the rest; 0 keeps that of x",
     .required = true},
    {"allowzero", ATTR_FLAG, "A 0 in shape is a size of 0", "false"},
    {0},
};

static const AttrDecl expand_attrs[] = {
    {"shape", ATTR_INTS, "The shape to broadcast with. A 1 keeps the size of x", .required = true},
    {0},
};

static const Operator operators[] = {
    {
        .name = "reshape",
        .summary = "Gives the elements another shape, in row-major order",
        .inputs = (const PortDecl[]){{"x", "The tensor to reshape", DTYPES_ALL}, {0}},
        .outputs = (const PortDecl[]){{"y", "The same elements", DTYPES_ALL}, {0}},
        .attrs = reshape_attrs,
        .example = "inputs:\n  x: {shape: [2, 17, 5]}\nattrs: {shape: [-1, 5]}\n",
        .moves_data = true,
        .infer = infer_reshape,
        .forward = reshape_reference,
        .backward = reshape_reference,
    },
    {
        .name = "expand",
        .summary = "Repeats x along the axes that it is broadcast over",
        .inputs = (const PortDecl[]){{"x", "The tensor to repeat", DTYPES_ALL}, {0}},
        .outputs = (const PortDecl[]){{"y", "x, broadcast with shape", DTYPES_ALL}, {0}},
        .attrs = expand_attrs,
        .example = "inputs:\n  x: {shape: [17, 1]}\nattrs: {shape: [2, 17, 5]}\n",
        .moves_data = true,
        .infer = infer_expand,
        .forward = expand_reference,
        .backward = expand_reference,
    },
};

const Family reshape_family = {operators, LENGTH(operators)};
