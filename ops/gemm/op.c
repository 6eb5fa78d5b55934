#include <inttypes.h>

#include "operator/infer.h"
#include "ops/gemm/gemm.h"
#include "ops/matmul/matmul.h"

static bool infer(Inference *call) {
    const Tensor *a = call->in[0], *b = call->in[1], *c = call->in[2];
    if (!infer_rank(call, a, 2) || !infer_rank(call, b, 2))
        return false;
    bool turns_a = attrs_int(call->attrs, "transA"), turns_b = attrs_int(call->attrs, "transB");
    int64_t columns = a->shape.sizes[!turns_a], rows = b->shape.sizes[turns_b];
    if (columns != rows)
        return infer_invalid(call, "b", "a%s has %" PRId64 " columns, but b%s has %" PRId64 " rows",
                             turns_a ? " transposed" : "", columns, turns_b ? " transposed" : "",
                             rows);
    Shape shape = {2, {a->shape.sizes[turns_a], b->shape.sizes[!turns_b]}};
    if (!infer_broadcasts_to(call, c, &shape))
        return false;
    if (matmul_is_8_bit(a, b))
        call->out[0].dtype = OPSPEC_I32;
    return infer_output(call, &shape);
}

static double operations(const Problem *problem) {
    int64_t inner = problem->in[0]->shape.sizes[!attrs_int(problem->attrs, "transA")];
    double elements = (double)tensor_count(problem_result(problem));
    return problem_product_operations(problem, elements * (double)inner);
}

static const PortDecl inputs[] = {
    {"a", "A matrix, [M, K], or [K, M] with transA", DTYPES_REAL},
    {"b", "A matrix, [K, N], or [N, K] with transB", DTYPES_REAL},
    {"c", "An addend that broadcasts to [M, N]", DTYPES_REAL, .optional = true},
    {0},
};

static const AttrDecl attrs[] = {
    {"alpha", ATTR_REAL, "The factor of the product", "1"},
    {"beta", ATTR_REAL, "The factor of c", "1"},
    {"transA", ATTR_FLAG, "Transpose a first", "false"},
    {"transB", ATTR_FLAG, "Transpose b first", "false"},
    {0},
};

static const Operator gemm = {
    .name = "gemm",
    .summary = "alpha * a * b + beta * c for two matrices, either of which may be transposed",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "[M, N]; i32 for 8-bit a and b", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  a: {shape: [17, 65]}\n  b: {shape: [33, 65]}\n  c: {shape: [33]}\n"
               "attrs: {transB: true}\n",
    .adds_products = true,
    .infer = infer,
    .operations = operations,
    .scratch = gemm_scratch,
    .forward = gemm_forward,
    .backward = gemm_backward,
};

const Family gemm_family = {&gemm, 1};
