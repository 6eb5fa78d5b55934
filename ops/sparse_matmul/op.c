#include <inttypes.h>

#include "operator/infer.h"
#include "operator/scratch.h"
#include "ops/sparse_matmul/sparse_matmul.h"

enum { TYPES = DTYPES_FLOAT | DTYPES_COMPLEX };

static bool infer(Inference *call) {
    const Tensor *a = call->in[0], *b = call->in[1];
    if (!infer_rank(call, a, 2) || !infer_rank(call, b, 2) || !infer_same_field(call))
        return false;
    bool adjoint_a = attrs_int(call->attrs, "adjoint_a");
    bool adjoint_b = attrs_int(call->attrs, "adjoint_b");
    int64_t columns = a->shape.sizes[!adjoint_a], rows = b->shape.sizes[adjoint_b];
    if (columns != rows)
        return infer_invalid(call, "b", "%s has %" PRId64 " columns, but %s has %" PRId64 " rows",
                             adjoint_a ? "the adjoint of a" : "a", columns,
                             adjoint_b ? "the adjoint of b" : "b", rows);
    return infer_output(call, &(Shape){2, {a->shape.sizes[adjoint_a], b->shape.sizes[!adjoint_b]}});
}

static const PortDecl inputs[] = {
    {"a", "A sparse matrix, [M, K]; entries at one position add up", TYPES, .sparse = true},
    {"b", "A dense matrix, [K, N]", TYPES},
    {0},
};

static const AttrDecl attrs[] = {
    {"adjoint_a", ATTR_FLAG, "Use the conjugate transpose of a", "false"},
    {"adjoint_b", ATTR_FLAG, "Use the conjugate transpose of b", "false"},
    {0},
};

static const Operator sparse_matmul = {
    .name = "sparse_matmul",
    .summary = "Multiplies a sparse matrix by a dense one",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "The dense product, [M, N]", TYPES}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  a: {shape: [20, 33], sparse: {format: csr, density: 0.2}}\n"
               "  b: {shape: [33, 17]}\n",
    .adds_products = true,
    .infer = infer,
    .scratch = scratch_of_terms,
    .forward = sparse_matmul_reference,
    .backward = sparse_matmul_reference,
};

const Family sparse_matmul_family = {&sparse_matmul, 1};
