#include "operator/infer.h"
#include "ops/merge_attention/merge_attention.h"

static bool infer(Inference *call) {
    const Shape *shape = &call->in[Y_A]->shape;
    if (!infer_rank(call, call->in[Y_A], 3))
        return false;
    Shape rows = {2, {shape->sizes[0], shape->sizes[1]}};
    call->out[1].shape = rows;
    if (call->in[Y_A]->dtype == OPSPEC_F64)
        call->out[1].dtype = OPSPEC_F64;
    return infer_shape(call, call->in[LSE_A], rows) && infer_shape(call, call->in[Y_B], *shape) &&
           infer_shape(call, call->in[LSE_B], rows) && infer_output(call, shape);
}

static const PortDecl inputs[] = {
    {"y_a", "[queries, heads, head size], the attention to some of the keys", DTYPES_FLOAT},
    {"lse_a", "[queries, heads], its lse. Where that is -inf, y_a may hold anything",
     OPSPEC_F32 | OPSPEC_F64, OPSPEC_F32},
    {"y_b", "Likewise for the other keys", DTYPES_FLOAT},
    {"lse_b", "Its lse", OPSPEC_F32 | OPSPEC_F64, OPSPEC_F32},
    {0},
};

static const PortDecl outputs[] = {
    {"y", "The mean of the sides, weighted by exp(lse). Zeros if both have -inf", DTYPES_FLOAT},
    {"lse", "ln(exp(lse_a) + exp(lse_b)); f32, or f64 for f64", DTYPES_FLOAT, OPSPEC_F32},
    {0},
};

static const Operator merge_attention = {
    .name = "merge_attention",
    .summary = "Joins the attention to two sets of keys into that to both",
    .inputs = inputs,
    .outputs = outputs,
    .example = "inputs:\n  y_a: {shape: [9, 4, 64]}\n  lse_a: {shape: [9, 4]}\n"
               "  y_b: {shape: [9, 4, 64]}\n  lse_b: {shape: [9, 4]}\n",
    .infer = infer,
    .expose = merge_attention_expose,
    .row_kinds = merge_attention_row_kinds,
    .further_runs = merge_attention_runs,
    .forward = merge_attention_forward,
};

const Family merge_attention_family = {&merge_attention, 1};
