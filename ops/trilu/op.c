#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/trilu/trilu.h"

static bool infer(Inference *call) {
    const Shape *shape = &call->in[0]->shape;
    if (shape->rank < 2)
        return infer_invalid(call, "x", "x must have at least 2 axes, but its shape is %s",
                             shape_text(shape).text);
    return infer_output(call, shape);
}

static const AttrDecl attrs[] = {
    {"k", ATTR_INT, "The last diagonal that is kept: 0 is the main one, and 1 the one above", "0"},
    {"upper", ATTR_FLAG, "Keep what lies above that diagonal, not what lies below", "true"},
    {0},
};

static const Operator trilu = {
    .name = "trilu",
    .summary = "Keeps the upper or the lower triangle of each matrix",
    .inputs = (const PortDecl[]){{"x", "Matrices, [..., M, N]", DTYPES_ALL}, {0}},
    .outputs = (const PortDecl[]){{"y", "x with zeros outside the triangle", DTYPES_ALL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 17, 33]}\nattrs: {k: 1}\n",
    .moves_data = true,
    .infer = infer,
    .further_runs = trilu_runs,
    .scratch = scratch_of_moves,
    .forward = trilu_reference,
    .backward = trilu_reference,
};

const Family trilu_family = {&trilu, 1};
