#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/where/where.h"

static bool infer(Inference *call) {
    Inference values = *call;
    values.in += A;
    values.in_count -= A;
    if (!infer_same_field(&values))
        return infer_invalid(call, "b", "%s", text_finish(&values.why, call->arena));
    return infer_elementwise(call);
}

static const PortDecl inputs[] = {
    {"condition", "Which of the two to take", OPSPEC_BOOL, OPSPEC_BOOL},
    {"a", "The values where it is true", DTYPES_ALL},
    {"b", "The values where it is false", DTYPES_ALL},
    {0},
};

static const Operator where = {
    .name = "where",
    .summary = "a where condition is true and b elsewhere, with broadcasting",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "The choices, with the broadcast shape", DTYPES_ALL}, {0}},
    .example =
        "inputs:\n  condition: {shape: [17, 5]}\n  a: {shape: [2, 17, 5]}\n  b: {shape: []}\n",
    .moves_data = true,
    .infer = infer,
    .further_runs = where_runs,
    .scratch = scratch_of_moves,
    .forward = where_reference,
    .backward = where_reference,
};

const Family where_family = {&where, 1};
