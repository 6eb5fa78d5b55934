#include "operator/infer.h"
#include "ops/allclose/allclose.h"

static bool infer(Inference *call) {
    Shape compared;
    return infer_broadcast(call, &compared) && infer_output(call, &(Shape){0});
}

static const PortDecl inputs[] = {
    {"a", "The values to test", DTYPES_REAL},
    {"b", "The values to test against, which rtol scales", DTYPES_REAL},
    {0},
};

static const AttrDecl attrs[] = {
    {"rtol", ATTR_REAL, "The relative tolerance", "1e-5"},
    {"atol", ATTR_REAL, "The absolute tolerance", "1e-8"},
    {"equal_nan", ATTR_FLAG, "Whether NaN is close to NaN", "false"},
    {"slack", ATTR_REAL, "Added to the tolerance last", "0"},
    {0},
};

static const Operator allclose = {
    .name = "allclose",
    .summary = "Whether every abs(a - b) <= atol + rtol * abs(b) + slack, in f64",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "The answer, a scalar", OPSPEC_BOOL, OPSPEC_BOOL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  a: {shape: [3, 1025]}\n  b: {shape: [3, 1025]}\nattrs: {rtol: 1e-3}\n",
    .infer = infer,
    .expose = allclose_expose,
    .further_runs = allclose_runs,
    .forward = allclose_forward,
};

const Family allclose_family = {&allclose, 1};
