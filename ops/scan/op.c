#include <inttypes.h>

#include "operator/indices.h"
#include "operator/infer.h"
#include "ops/scan/scan.h"

static bool infer_outputs(Inference *call, const Tensor *like_y, const Tensor *initial,
                          Shape state) {
    if (!infer_shape(call, initial, state))
        return false;
    call->out[OUT_Y].dtype = like_y->dtype;
    call->out[OUT_STATE].dtype = like_y->dtype == OPSPEC_F64 ? OPSPEC_F64 : OPSPEC_F32;
    call->out[OUT_STATE].shape = state;
    return infer_output(call, &like_y->shape);
}

static bool infer_delta_rule(Inference *call) {
    Tensor *const *in = call->in;
    if (!infer_rank(call, in[DELTA_Q], 4) || !infer_rank(call, in[DELTA_V], 4))
        return false;
    const int64_t *q = in[DELTA_Q]->shape.sizes, *v = in[DELTA_V]->shape.sizes;
    Shape gates = {3, {q[0], q[1], v[2]}};
    if (!infer_shape(call, in[DELTA_K], in[DELTA_Q]->shape) ||
        !infer_shape(call, in[DELTA_V], (Shape){4, {q[0], q[1], v[2], v[3]}}) ||
        !infer_shape(call, in[DELTA_G], gates) || !infer_shape(call, in[DELTA_BETA], gates))
        return false;
    if (q[2] == 0 || v[2] % q[2] != 0)
        return infer_invalid(call, "v",
                             "the %" PRId64 " heads of v are no multiple of the %" PRId64 " of q",
                             v[2], q[2]);
    if (q[3] == 0)
        return infer_unbuilt(call, "q", "the last axis of q is empty");
    const Tensor *offsets = in[DELTA_OFFSETS];
    if (offsets && !infer_rank(call, offsets, 1))
        return false;
    if (offsets && (q[0] != 1 || tensor_count(offsets) < 2))
        return infer_invalid(call, "cu_seqlens",
                             "cu_seqlens needs a batch of 1, and at least 2 elements");
    int64_t sequences = offsets ? tensor_count(offsets) - 1 : q[0];
    return infer_outputs(call, in[DELTA_V], in[DELTA_STATE],
                         (Shape){4, {sequences, v[2], q[3], v[3]}});
}

static const char *refuse_offsets(const Problem *problem, Arena *arena) {
    return offsets_fault(problem->in[DELTA_OFFSETS], problem->in[DELTA_Q], 1, arena);
}

static const PortDecl delta_rule_inputs[] = {
    {"q", "[B, T, H, K]", DTYPES_FLOAT},
    {"k", "[B, T, H, K]. The state stays bounded if beta times a key's squared length is at most 2",
     DTYPES_FLOAT},
    {"v", "[B, T, HV, V]. Value head h reads key head h // (HV / H)", DTYPES_FLOAT},
    {"g", "[B, T, HV]: the logarithm of each step's decay", DTYPES_FLOAT},
    {"beta", "[B, T, HV]: how much of the value at its key each step replaces", DTYPES_FLOAT},
    {"initial_state", "[N, HV, K, V] for N sequences; zeros without it", DTYPES_FLOAT,
     .optional = true},
    {"cu_seqlens", "[N + 1]: with B = 1, the token at which each sequence starts, and T last",
     OPSPEC_I64 | OPSPEC_I32, OPSPEC_I32, .optional = true},
    {0},
};

static const PortDecl delta_rule_outputs[] = {
    {"y", "[B, T, HV, V]", DTYPES_FLOAT},
    {"final_state", "[N, HV, K, V], in f32, or f64 for f64", DTYPES_FLOAT},
    {0},
};

static const AttrDecl delta_rule_attrs[] = {
    {"scale", ATTR_REAL, "It multiplies q; 1 / sqrt(K) without it"},
    {"use_qk_l2norm_in_kernel", ATTR_FLAG,
     "First divide each row of q and k by sqrt(its sum of squares + 1e-6)", "false"},
    {0},
};

static bool infer_weights(Inference *call, const Tensor *weights) {
    const int64_t *u = call->in[SCAN_U]->shape.sizes, states = call->in[SCAN_A]->shape.sizes[1];
    if (weights->shape.rank != 4)
        return infer_shape(call, weights,
                           weights->shape.rank == 2 ? (Shape){2, {u[1], states}}
                                                    : (Shape){3, {u[0], states, u[2]}});
    int64_t groups = weights->shape.sizes[1];
    if (groups == 0 || u[1] % groups != 0)
        return infer_invalid(call, weights->name,
                             "the %" PRId64 " groups of %s do not divide the %" PRId64
                             " channels of u",
                             groups, weights->name, u[1]);
    return infer_shape(call, weights, (Shape){4, {u[0], groups, states, u[2]}});
}

static bool infer_selective_scan(Inference *call) {
    Tensor *const *in = call->in;
    if (!infer_rank(call, in[SCAN_U], 3) || !infer_rank(call, in[SCAN_A], 2))
        return false;
    const Shape *u = &in[SCAN_U]->shape, channels = {1, {u->sizes[1]}};
    int64_t states = in[SCAN_A]->shape.sizes[1];
    return infer_shape(call, in[SCAN_DELTA], *u) &&
           infer_shape(call, in[SCAN_A], (Shape){2, {u->sizes[1], states}}) &&
           infer_weights(call, in[SCAN_B]) && infer_weights(call, in[SCAN_C]) &&
           infer_shape(call, in[SCAN_D], channels) && infer_shape(call, in[SCAN_Z], *u) &&
           infer_shape(call, in[SCAN_BIAS], channels) &&
           infer_outputs(call, in[SCAN_U], in[SCAN_STATE],
                         (Shape){3, {u->sizes[0], u->sizes[1], states}});
}

static const PortDecl selective_scan_inputs[] = {
    {"u", "[batch, dim, L]", DTYPES_FLOAT},
    {"delta", "[batch, dim, L]: the size of each step", DTYPES_FLOAT},
    {"A", "[dim, N]: each state's rate, below 0 if it decays", DTYPES_FLOAT},
    {"B", "[batch, N, L], or [batch, G, N, L] for G groups of neighbouring channels, or [dim, N]",
     DTYPES_FLOAT},
    {"C", "In any of the shapes of B", DTYPES_FLOAT},
    {"D", "[dim]: y gains D * u", DTYPES_FLOAT, .optional = true},
    {"z", "[batch, dim, L]: last, y is multiplied by swish(z)", DTYPES_FLOAT, .optional = true},
    {"delta_bias", "[dim]: it is added to delta first", DTYPES_FLOAT, .optional = true},
    {"initial_state", "[batch, dim, N]; zeros without it", DTYPES_FLOAT, .optional = true},
    {0},
};

static const PortDecl selective_scan_outputs[] = {
    {"y", "[batch, dim, L]", DTYPES_FLOAT},
    {"final_state", "[batch, dim, N], in f32, or f64 for f64", DTYPES_FLOAT},
    {0},
};

static const AttrDecl selective_scan_attrs[] = {
    {"delta_softplus", ATTR_FLAG, "Take the softplus of delta, after its bias", "false"},
    {0},
};

static const Operator operators[] = {
    {
        .name = "gated_delta_rule",
        .summary = "Linear attention as in flash-linear-attention. For each token, S = exp(g) * S, "
                   "then S += outer(k, beta * (v - k @ S)), and y = scale * q @ S",
        .inputs = delta_rule_inputs,
        .outputs = delta_rule_outputs,
        .attrs = delta_rule_attrs,
        .example = "inputs:\n  q: {shape: [2, 70, 2, 16]}\n  k: {shape: [2, 70, 2, 16]}\n"
                   "  v: {shape: [2, 70, 2, 24]}\n  g: {shape: [2, 70, 2]}\n"
                   "  beta: {shape: [2, 70, 2]}\n  initial_state: {shape: [2, 2, 16, 24]}\n",
        .is_measured = true,
        .infer = infer_delta_rule,
        .expose = delta_rule_expose,
        .row_kinds = delta_rule_row_kinds,
        .further_runs = delta_rule_runs,
        .refuse_data = refuse_offsets,
        .scratch = delta_rule_scratch,
        .forward = delta_rule_reference,
    },
    {
        .name = "selective_scan",
        .summary =
            "Mamba's recurrence. For each step, h = exp(delta * A) * h + delta * B * u, and y "
            "is the sum of C * h over the N states",
        .inputs = selective_scan_inputs,
        .outputs = selective_scan_outputs,
        .attrs = selective_scan_attrs,
        .example = "inputs:\n  u: {shape: [2, 6, 70]}\n  delta: {shape: [2, 6, 70]}\n"
                   "  A: {shape: [6, 16]}\n  B: {shape: [2, 16, 70]}\n  C: {shape: [2, 16, 70]}\n"
                   "  initial_state: {shape: [2, 6, 16]}\n",
        .is_measured = true,
        .infer = infer_selective_scan,
        .expose = selective_scan_expose,
        .row_kinds = selective_scan_row_kinds,
        .scratch = selective_scan_scratch,
        .forward = selective_scan_reference,
    },
};

const Family scan_family = {operators, LENGTH(operators)};
