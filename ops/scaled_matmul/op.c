#include <inttypes.h>

#include "operator/infer.h"
#include "ops/conversion/conversion.h"
#include "ops/scaled_matmul/scaled_matmul.h"

static bool check_scaling(Inference *call, int slot) {
    const Tensor *operand = call->in[slot];
    const char *name = block_attr(slot);
    if (!infer_block(call, name))
        return false;
    BlockGrid grid = grid_of_operand(call->attrs, operand, slot);
    Shape wanted = {2, {grid.count[0], grid.count[1]}};
    Shape block = {2, {grid.size[0], grid.size[1]}};
    for (int kind = SCALES; kind <= ZEROS; kind += ZEROS - SCALES) {
        const Tensor *given = call->in[kind + slot];
        if (!given || shape_equal(&given->shape, &wanted))
            continue;
        if (!opspec_find(call->attrs, name))
            return infer_invalid(
                call, given->name,
                "%s must have the shape [1, 1], not %s, unless %s gives its blocks", given->name,
                shape_text(&given->shape).text, name);
        return infer_invalid(
            call, given->name, "%s must have the shape %s, not %s: %s is %s, in blocks of %s",
            given->name, shape_text(&wanted).text, shape_text(&given->shape).text, operand->name,
            shape_text(&operand->shape).text, shape_text(&block).text);
    }
    return true;
}

static bool infer(Inference *call) {
    const Tensor *a = call->in[A], *b = call->in[B];
    if (!infer_rank(call, a, 2) || !infer_rank(call, b, 2))
        return false;
    if (a->shape.sizes[1] != b->shape.sizes[0])
        return infer_invalid(call, "b", "a has %" PRId64 " columns, but b has %" PRId64 " rows",
                             a->shape.sizes[1], b->shape.sizes[0]);
    call->out[0].dtype = a->dtype & DTYPES_FLOAT   ? a->dtype
                         : b->dtype & DTYPES_FLOAT ? b->dtype
                                                   : OPSPEC_BF16;
    return check_scaling(call, A) && check_scaling(call, B) &&
           infer_shape(call, call->in[BIAS], (Shape){1, {b->shape.sizes[1]}}) &&
           infer_output(call, &(Shape){2, {a->shape.sizes[0], b->shape.sizes[1]}});
}

static double operations(const Problem *problem) {
    return 2 * (double)tensor_count(problem->out[0]) * (double)problem->in[A]->shape.sizes[1];
}

enum {
    FLOATS = DTYPES_FLOAT | DTYPES_MINIFLOAT,
    CODES = (FLOATS & ~OPSPEC_F8E8M0) | OPSPEC_I8 | OPSPEC_U8 | OPSPEC_I4 | OPSPEC_U4,
};

static const PortDecl inputs[] = {
    {"a", "The activations, [M, K]", CODES},
    {"b", "The weights, [K, N]", CODES},
    {"a_scale", "One for each block of a", FLOATS, .optional = true, .nonzero = true},
    {"b_scale", "One for each block of b", FLOATS, .optional = true, .nonzero = true},
    {"a_zero", "What stands for zero in each block of a", CODES | OPSPEC_I32, .optional = true},
    {"b_zero", "What stands for zero in each block of b", CODES | OPSPEC_I32, .optional = true},
    {"bias", "[N]", DTYPES_FLOAT, .optional = true},
    {0},
};

static const AttrDecl attrs[] = {
    {"a_block", ATTR_INTS, "The rows and columns of a block; -1 for all. If absent, [-1, -1]"},
    {"b_block", ATTR_INTS, "The same for b"},
    {"alpha", ATTR_REAL, "A factor of the product", "1"},
    {0},
};

static const Operator scaled_matmul = {
    .name = "scaled_matmul",
    .summary = "alpha times the product of (a - a_zero) * a_scale and (b - b_zero) * b_scale, plus "
               "bias",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y",
                                   "[M, N]; in the type of a or b if that is a float of over 8 "
                                   "bits, else bf16",
                                   CODES | OPSPEC_I32},
                                  {0}},
    .attrs = attrs,
    .example = "inputs:\n  a: {shape: [17, 96]}\n  b: {shape: [96, 34], dtype: i8}\n"
               "  b_scale: {shape: [3, 34]}\nattrs: {b_block: [32, 1]}\n",
    .infer = infer,
    .expose = scaled_matmul_expose,
    .further_runs = scaled_matmul_runs,
    .operations = operations,
    .scratch = scaled_matmul_scratch,
    .forward = scaled_matmul_forward,
};

const Family scaled_matmul_family = {&scaled_matmul, 1};
