#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/sum/sum.h"

static bool infer(Inference *call) {
    if (call->in_count == 0)
        return infer_invalid(call, "x", "x must hold at least one tensor");
    return infer_elementwise(call);
}

static const Operator sum = {
    .name = "sum",
    .summary = "Adds any number of tensors, with broadcasting",
    .inputs = (const PortDecl[]){{"x", "The tensors to add", DTYPES_REAL, .variadic = true}, {0}},
    .outputs = (const PortDecl[]){{"y", "Their sum, with the broadcast shape", DTYPES_REAL}, {0}},
    .example = "inputs:\n  x: [{shape: [2, 17, 5]}, {shape: [2, 17, 5]}, {shape: [2, 17, 5]}]\n",
    .adds_products = true,
    .infer = infer,
    .scratch = scratch_of_broadcasts,
    .forward = sum_forward,
    .backward = sum_backward,
};

const Family sum_family = {&sum, 1};
