#include <inttypes.h>

#include "operator/infer.h"
#include "ops/rotary_embedding/rotary_embedding.h"

RotarySizes rotary_sizes(const Shape *x, const Attr *attrs) {
    RotarySizes sizes = {x->sizes[0], x->sizes[1], x->sizes[2], x->sizes[x->rank - 1]};
    if (x->rank == 3) {
        sizes.heads = attrs_int(attrs, "num_heads");
        sizes.tokens = x->sizes[1];
        sizes.head_size /= sizes.heads;
    }
    int64_t rotated = attrs_int(attrs, "rotary_embedding_dim");
    sizes.rotated = rotated ? rotated : sizes.head_size;
    return sizes;
}

static bool infer_heads(Inference *call, const Shape *x) {
    const Attr *heads = opspec_find(call->attrs, "num_heads");
    if (x->rank != 3 && x->rank != 4)
        return infer_invalid(call, "x", "x must have 3 or 4 axes, but its shape is %s",
                             shape_text(x).text);
    if (x->rank == 3 && !heads)
        return infer_invalid(call, "x", "x has 3 axes, so it needs the attribute num_heads");
    if (heads && (x->rank == 3 ? heads->ints[0] < 1 || x->sizes[2] % heads->ints[0] != 0
                               : heads->ints[0] != 0 && heads->ints[0] != x->sizes[1]))
        return infer_invalid(call, "num_heads", "x of shape %s does not have %" PRId64 " heads",
                             shape_text(x).text, heads->ints[0]);
    return true;
}

// One row of a batch may serve them all.
static bool infer_per_token(Inference *call, const Tensor *input, Shape wanted) {
    Shape shared = wanted;
    shared.sizes[0] = 1;
    return shape_equal(&input->shape, &shared) || infer_shape(call, input, wanted);
}

static bool infer_angles(Inference *call, const RotarySizes *sizes) {
    const Tensor *cos = call->in[ROTARY_COS], *positions = call->in[ROTARY_POSITIONS];
    const Shape *table = &cos->shape;
    if (!shape_equal(table, &call->in[ROTARY_SIN]->shape))
        return infer_invalid(call, "sin", "sin must have the shape %s of cos",
                             shape_text(table).text);
    if (!positions)
        return infer_per_token(call, cos,
                               (Shape){3, {sizes->batch, sizes->tokens, sizes->rotated / 2}});
    if (table->rank != 2 || table->sizes[0] < 1 || table->sizes[1] != sizes->rotated / 2)
        return infer_invalid(
            call, "cos", "with positions, cos must have rows of %" PRId64 ", but its shape is %s",
            sizes->rotated / 2, shape_text(table).text);
    return infer_per_token(call, positions, (Shape){2, {sizes->batch, sizes->tokens}});
}

static bool infer(Inference *call) {
    const Shape *x = &call->in[ROTARY_X]->shape;
    if (!infer_heads(call, x))
        return false;
    RotarySizes sizes = rotary_sizes(x, call->attrs);
    if (sizes.rotated < 0 || sizes.rotated > sizes.head_size || sizes.rotated % 2 != 0)
        return infer_invalid(call, "rotary_embedding_dim",
                             "%" PRId64 " elements of a head of %" PRId64 " cannot rotate in pairs",
                             sizes.rotated, sizes.head_size);
    return infer_angles(call, &sizes) && infer_output(call, x);
}

static const char *refuse_positions(const Problem *problem, Arena *arena) {
    const Tensor *positions = problem->in[ROTARY_POSITIONS];
    int64_t rows = problem->in[ROTARY_COS]->shape.sizes[0];
    for (int64_t i = 0; positions && i < tensor_count(positions); i++) {
        double position = tensor_get(positions, i);
        int64_t tokens = positions->shape.sizes[1];
        if (position < 0 || position >= (double)rows)
            return arena_format(arena,
                                "positions[%" PRId64 ", %" PRId64
                                "] is %.0f, which is out of range for the %" PRId64 " rows of cos",
                                i / tokens, i % tokens, position, rows);
    }
    return NULL;
}

static const PortDecl inputs[] = {
    {"x", "[batch, heads, tokens, head size] or [batch, tokens, heads * head size]", DTYPES_FLOAT},
    {"cos", "[batch, tokens, pairs]; with positions, [rows, pairs]", DTYPES_FLOAT},
    {"sin", "Likewise", DTYPES_FLOAT},
    {"positions", "[batch, tokens], each token's row of cos and sin", DTYPES_INTEGER, OPSPEC_I64,
     .optional = true},
    {0},
};

static const AttrDecl attrs[] = {
    {"interleaved", ATTR_FLAG, "Pair neighbours, instead of the two halves", "false"},
    {"num_heads", ATTR_INT, "Needed if x has 3 axes"},
    {"rotary_embedding_dim", ATTR_INT, "How many of a head's first elements rotate; 0 is all", "0"},
    {0},
};

static const Operator rotary_embedding = {
    .name = "rotary_embedding",
    .summary = "Rotates pairs of each head's elements by angles that depend on the token",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "With the shape of x", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 3, 17, 64]}\n  cos: {shape: [50, 32]}\n"
               "  sin: {shape: [50, 32]}\n  positions: {shape: [2, 17]}\n",
    .infer = infer,
    .expose = rotary_expose,
    .refuse_data = refuse_positions,
    .scratch = rotary_scratch,
    .forward = rotary_reference,
    .backward = rotary_reference,
};

const Family rotary_embedding_family = {&rotary_embedding, 1};
