#include "operator/infer.h"
#include "ops/einsum/einsum.h"

static bool infer(Inference *call) {
    Equation equation = {0};
    if (!equation_read(call, &equation))
        return false;
    if (equation_terms(&equation) > 0x1p62)
        return infer_unbuilt(call, "equation", "the sums have more than the limit of 2^62 terms");
    Shape shape = {equation.result.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = equation.sizes[equation.result.labels[axis]];
    return infer_output(call, &shape);
}

static double operations(const Problem *problem) {
    Equation equation = equation_of(problem);
    return problem->in_count * equation_terms(&equation) *
           (problem->backward ? problem->in_count : 1);
}

static const AttrDecl attrs[] = {
    {"equation", ATTR_TEXT,
     "A letter for each axis, as in bij,bjk->bik. Letters that the result lacks are summed over. "
     "... stands for further axes, and a size of 1 broadcasts",
     .required = true},
    {0},
};

static const Operator einsum = {
    .name = "einsum",
    .summary = "Sums of products in Einstein's notation, as in NumPy",
    .inputs = (const PortDecl[]){{"x", "The factors", DTYPES_FLOAT, .variadic = true}, {0}},
    .outputs = (const PortDecl[]){{"y", "The sums", DTYPES_FLOAT | DTYPES_MINIFLOAT}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: [{shape: [2, 17, 65]}, {shape: [2, 33, 65]}]\n"
               "attrs: {equation: \"bik,bjk->bij\"}\n",
    .adds_products = true,
    .infer = infer,
    .operations = operations,
    .forward = einsum_reference,
    .backward = einsum_reference,
};

const Family einsum_family = {&einsum, 1};
