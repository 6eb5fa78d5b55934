#include "operator/infer.h"
#include "ops/transpose/transpose.h"

int transpose_source(const Attr *attrs, int rank, int axis) {
    const Attr *perm = opspec_find(attrs, "perm");
    return perm ? (int)perm->ints[axis] : rank - 1 - axis;
}

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape;
    const Attr *perm = opspec_find(call->attrs, "perm");
    int axes[MAX_RANK], count;
    if (!infer_axes(call, "perm", x->rank, axes, &count))
        return false;
    if (count != x->rank)
        return infer_invalid(call, "perm", "perm names %d of the %d axes of x", count, x->rank);
    Shape shape = {x->rank};
    for (int axis = 0; axis < x->rank; axis++) {
        if (perm && perm->ints[axis] < 0)
            return infer_invalid(call, "perm",
                                 "perm counts axes from the front, so none is negative");
        shape.sizes[axis] = x->sizes[transpose_source(call->attrs, x->rank, axis)];
    }
    return infer_output(call, &shape);
}

static const AttrDecl attrs[] = {
    {"perm", ATTR_INTS, "The axis of x that each axis of y is; reversed if absent"},
    {0},
};

static const Operator transpose = {
    .name = "transpose",
    .summary = "Permutes the axes",
    .inputs = (const PortDecl[]){{"x", "The tensor to permute", DTYPES_ALL}, {0}},
    .outputs = (const PortDecl[]){{"y", "The same elements", DTYPES_ALL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 17, 5]}\nattrs: {perm: [0, 2, 1]}\n",
    .moves_data = true,
    .infer = infer,
    .forward = transpose_reference,
    .backward = transpose_reference,
};

const Family transpose_family = {&transpose, 1};
