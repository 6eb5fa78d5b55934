#include <inttypes.h>

#include "formula/formula.h"
#include "operator/indices.h"
#include "operator/infer.h"
#include "operator/rows.h"
#include "ops/experts/experts.h"

enum { DTYPES_INDEX = OPSPEC_I64 | OPSPEC_I32 };

static bool infer_grouped(Inference *call) {
    const Tensor *a = call->in[GROUPED_A], *b = call->in[GROUPED_B];
    if (!infer_rank(call, a, 2) || !infer_rank(call, b, 3))
        return false;
    int64_t rows = a->shape.sizes[0], groups = b->shape.sizes[0];
    if (a->shape.sizes[1] != b->shape.sizes[1])
        return infer_invalid(call, "b", "a has %" PRId64 " columns, but b has %" PRId64 " rows",
                             a->shape.sizes[1], b->shape.sizes[1]);
    if (groups == 0 && rows > 0)
        return infer_invalid(call, "b", "b has no matrix for the rows of a");
    return infer_shape(call, call->in[GROUPED_OFFSETS], (Shape){1, {groups + 1}}) &&
           infer_output(call, &(Shape){2, {rows, b->shape.sizes[2]}});
}

static const char *refuse_offsets(const Problem *problem, Arena *arena) {
    return offsets_fault(problem->in[GROUPED_OFFSETS], problem->in[GROUPED_A], 0, arena);
}

static double grouped_operations(const Problem *problem) {
    double columns = (double)problem->in[GROUPED_B]->shape.sizes[2];
    return problem_product_operations(problem,
                                      (double)tensor_count(problem->in[GROUPED_A]) * columns);
}

static const PortDecl grouped_inputs[] = {
    {"a", "[T, K], with the rows of each group together", DTYPES_FLOAT | DTYPES_MINIFLOAT},
    {"b", "[E, K, N]: a matrix for each group", DTYPES_FLOAT | DTYPES_MINIFLOAT},
    {"offsets", "[E + 1]: the row at which each group starts, and T last", DTYPES_INDEX,
     OPSPEC_I32},
    {0},
};

static bool infer_route(Inference *call) {
    const Tensor *logits = call->in[0];
    if (!infer_rank(call, logits, 2))
        return false;
    int64_t k = attrs_int(call->attrs, "k"), experts = logits->shape.sizes[1];
    if (k < 0 || k > experts)
        return infer_invalid(call, "k", "k is %" PRId64 ", but logits has %" PRId64 " experts", k,
                             experts);
    for (int i = 0; i < call->out_count; i++)
        call->out[i].shape = (Shape){2, {logits->shape.sizes[0], k}};
    return true;
}

static double route_scratch(const Problem *problem, int threads) {
    return rows_scratch(row_grid(&problem->in[0]->shape, 1, 2), 6, threads);
}

static const AttrDecl route_attrs[] = {
    {"k", ATTR_INT, "How many experts each token takes", .required = true},
    {"normalize", ATTR_FLAG, "Divide a token's weights by their sum", "false"},
    {0},
};

static const PortDecl route_outputs[] = {
    {"weights", "[T, k]: the chosen experts' probabilities, best first", DTYPES_FLOAT},
    {"experts", "[T, k]: their numbers. At a tie, any order is right", DTYPES_INDEX, OPSPEC_I32},
    {0},
};

static bool infer_moe(Inference *call) {
    Tensor *const *in = call->in;
    if (!infer_rank(call, in[MOE_X], 2) || !infer_rank(call, in[MOE_GATE], 3) ||
        !infer_rank(call, in[MOE_WEIGHTS], 2))
        return false;
    int64_t tokens = in[MOE_X]->shape.sizes[0], width = in[MOE_X]->shape.sizes[1];
    int64_t experts = in[MOE_GATE]->shape.sizes[0], hidden = in[MOE_GATE]->shape.sizes[2];
    Shape choices = {2, {tokens, in[MOE_WEIGHTS]->shape.sizes[1]}};
    if (!infer_shape(call, in[MOE_GATE], (Shape){3, {experts, width, hidden}}) ||
        !infer_shape(call, in[MOE_UP], in[MOE_GATE]->shape) ||
        !infer_shape(call, in[MOE_DOWN], (Shape){3, {experts, hidden, width}}) ||
        !infer_shape(call, in[MOE_WEIGHTS], choices) ||
        !infer_shape(call, in[MOE_EXPERTS], choices))
        return false;
    if (experts == 0 && shape_count(&choices) > 0)
        return infer_invalid(call, "w_gate", "w_gate has no expert to choose");
    if (!formula_infer(call))
        return false;
    // Routers give weights in f32, which would make the formula's result so too.
    call->out[0].dtype = in[MOE_X]->dtype;
    return true;
}

static const char *refuse_experts(const Problem *problem, Arena *arena) {
    const Tensor *experts = problem->in[MOE_EXPERTS];
    int64_t known = problem->in[MOE_GATE]->shape.sizes[0];
    for (int64_t i = 0, count = tensor_count(experts); i < count; i++)
        if (index_at(experts, i) < 0 || index_at(experts, i) >= known)
            return index_out_of_range(experts, i, known, "experts of w_gate", arena);
    return NULL;
}

static double moe_operations(const Problem *problem) {
    const Shape *gate = &problem->in[MOE_GATE]->shape;
    return (problem->backward ? 12 : 6) * (double)tensor_count(problem->in[MOE_EXPERTS]) *
           (double)shape_product(gate, 1, 3);
}

static const PortDecl moe_inputs[] = {
    {"x", "[T, D]: the tokens", DTYPES_FLOAT},
    {"w_gate", "[E, D, F]: for what goes through swish", DTYPES_FLOAT},
    {"w_up", "[E, D, F]: for what that multiplies", DTYPES_FLOAT},
    {"w_down", "[E, F, D]", DTYPES_FLOAT},
    {"weights", "[T, k]: what each choice counts for", DTYPES_FLOAT},
    {"experts", "[T, k]: each token's choices", DTYPES_INDEX, OPSPEC_I32},
    {0},
};

// The choices are sorted by expert, go through three grouped products, and are sorted back.
static const FormulaLine moe_formula[] = {
    {"T, k", "experts.shape"},
    {"E", "w_gate.shape[0]"},
    {"choices", "reshape(experts, shape=[-1])"},
    {"order", "top_k(choices, k=T * k, largest=false)[1]"},
    {"places", "reshape(top_k(order, k=T * k, largest=false)[1], shape=[T, k], allowzero=true)"},
    {"before", "cast(choices < reshape(arange(E + 1), shape=[E + 1, 1]), to=i64)"},
    {"offsets", "reduce_sum(before, axes=[1], keepdims=false)"},
    {"tokens", "expand(reshape(arange(T), shape=[T, 1], allowzero=true), shape=[T, k])"},
    {"rows", "gather(x, gather(reshape(tokens, shape=[-1]), order))"},
    {"gate", "grouped_matmul(rows, w_gate, offsets)"},
    {"up", "grouped_matmul(rows, w_up, offsets)"},
    {"down", "grouped_matmul(swish(gate) * up, w_down, offsets)"},
    {"shares", "gather(down, places) * reshape(weights, shape=[T, k, 1], allowzero=true)"},
    {"y", "reduce_sum(shares, axes=[1], keepdims=false)"},
    {0},
};

static const Operator operators[] = {
    {
        .name = "grouped_matmul",
        .summary = "Multiplies each group of rows by a matrix of its own",
        .inputs = grouped_inputs,
        .outputs = (const PortDecl[]){{"y", "[T, N]", DTYPES_FLOAT | DTYPES_MINIFLOAT}, {0}},
        .example = "inputs:\n  a: {shape: [75, 65]}\n  b: {shape: [6, 65, 33]}\n"
                   "  offsets: {shape: [7]}\n",
        .adds_products = true,
        .infer = infer_grouped,
        .expose = grouped_matmul_expose,
        .further_runs = grouped_matmul_runs,
        .refuse_data = refuse_offsets,
        .operations = grouped_operations,
        .forward = grouped_matmul_reference,
        .backward = grouped_matmul_reference,
    },
    {
        .name = "moe_route",
        .summary = "Takes a softmax over all experts, and then the k greatest of each token",
        .inputs = (const PortDecl[]){{"logits", "[T, E]", DTYPES_FLOAT}, {0}},
        .outputs = route_outputs,
        .attrs = route_attrs,
        .example = "inputs:\n  logits: {shape: [16, 60]}\nattrs: {k: 4}\n",
        .may_lose_nan = true,
        .follows_answers = true,
        .infer = infer_route,
        .expose = moe_route_expose,
        .row_kinds = moe_route_row_kinds,
        .further_runs = moe_route_runs,
        .scratch = route_scratch,
        .forward = moe_route_reference,
    },
    {
        .name = "moe",
        .summary =
            "For each token, the sum over its choices of weight * (swiglu(x @ w_gate[e], x @ "
            "w_up[e]) @ w_down[e]). Each step may be stored in its type",
        .inputs = moe_inputs,
        .outputs = (const PortDecl[]){{"y", "[T, D]", DTYPES_FLOAT}, {0}},
        .example = "inputs:\n  x: {shape: [19, 40]}\n  w_gate: {shape: [6, 40, 33]}\n"
                   "  w_up: {shape: [6, 40, 33]}\n  w_down: {shape: [6, 33, 40]}\n"
                   "  weights: {shape: [19, 2]}\n  experts: {shape: [19, 2]}\n",
        .infer = infer_moe,
        .expose = moe_expose,
        .refuse_data = refuse_experts,
        .operations = moe_operations,
        .scratch = formula_scratch,
        .forward = formula_reference,
        .backward = formula_reference,
        .formula = moe_formula,
    },
};

const Family experts_family = {operators, LENGTH(operators)};
