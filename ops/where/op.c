#include "operator/infer.h"
#include "ops/where/where.h"

static bool infer(Inference *call) {
    Inference values = *call;
    values.in += A;
    values.in_count -= A;
    if (!infer_same_field(&values))
        return infer_invalid(call, "b", "%s", text_finish(&values.why, call->arena));
    return infer_elementwise(call);
}

// A kernel that blends by multiplying lets through a NaN or an infinity that was not chosen.
static void expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *values = problem->in[slot];
    const Tensor *condition = problem->in[CONDITION];
    if (slot == CONDITION ||
        !(values->dtype & (OPSPEC_F64 | OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16)) ||
        !shape_equal(&values->shape, &condition->shape))
        return;
    for (int64_t i = (int64_t)(key % 8); i < tensor_count(values); i += 8)
        if ((tensor_get(condition, i) != 0) != (slot == A))
            tensor_set(values, i, i / 8 % 2 ? INFINITY : NAN);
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
    .implementations = "onednn torch torch-cuda onnxruntime",
    .example =
        "inputs:\n  condition: {shape: [17, 5]}\n  a: {shape: [2, 17, 5]}\n  b: {shape: []}\n",
    .moves_data = true,
    .infer = infer,
    .expose = expose,
    .forward = where_reference,
    .backward = where_reference,
};

const Family where_family = {&where, 1};
