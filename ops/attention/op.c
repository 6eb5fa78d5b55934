#include <inttypes.h>
#include <math.h>

#include "operator/infer.h"
#include "ops/attention/attention.h"

static const char *heads_attribute(int slot) {
    return slot == IN_Q ? "q_num_heads" : "kv_num_heads";
}

Heads attention_heads(Tensor *const *in, const Attr *attrs, int slot) {
    if (!in[slot])
        return (Heads){0};
    const int64_t *sizes = in[slot]->shape.sizes;
    if (in[slot]->shape.rank == 4)
        return (Heads){sizes[0], sizes[1], sizes[2], sizes[3]};
    int64_t heads = attrs_int(attrs, heads_attribute(slot));
    return (Heads){sizes[0], heads, sizes[1], sizes[2] / heads, true};
}

double attention_scale(const Attr *attrs, int64_t head_size) {
    const Attr *scale = opspec_find(attrs, "scale");
    return scale ? scale->reals[0] : 1 / sqrt((double)head_size);
}

int64_t attention_used_slots(const Tensor *lengths, int64_t sample, int64_t slots) {
    return lengths ? (int64_t)fmin(fmax(tensor_get(lengths, sample), 0), (double)slots) : slots;
}

static bool infer_heads(Inference *call, int slot) {
    const Tensor *input = call->in[slot];
    const Shape *shape = &input->shape;
    const char *name = heads_attribute(slot);
    const Attr *heads = opspec_find(call->attrs, name);
    if (shape->rank != 3 && shape->rank != 4)
        return infer_invalid(call, input->name, "%s must have 3 or 4 axes, but its shape is %s",
                             input->name, shape_text(shape).text);
    if (!infer_rank(call, input, call->in[IN_Q]->shape.rank))
        return false;
    if (shape->rank == 3 && !heads)
        return infer_invalid(call, input->name, "%s has 3 axes, so it needs the attribute %s",
                             input->name, name);
    int64_t count = heads ? heads->ints[0] : shape->sizes[1];
    if (count < 1)
        return infer_invalid(call, heads ? name : input->name, "%s must have at least one head",
                             input->name);
    if (shape->rank == 3 ? shape->sizes[2] % count != 0 : shape->sizes[1] != count)
        return infer_invalid(call, name, "%s of shape %s does not have %" PRId64 " heads",
                             input->name, shape_text(shape).text, count);
    return true;
}

static Shape shape_of(Heads heads) {
    if (heads.is_packed)
        return (Shape){3, {heads.batch, heads.tokens, heads.heads * heads.size}};
    return (Shape){4, {heads.batch, heads.heads, heads.tokens, heads.size}};
}

static bool infer_keys(Inference *call, Heads q, Heads k, Heads v) {
    if (q.size == 0)
        return infer_invalid(call, "q", "the heads of q are empty");
    if (q.heads % k.heads != 0)
        return infer_invalid(call, "k", "the %" PRId64 " heads of q cannot share %" PRId64 " of k",
                             q.heads, k.heads);
    if (v.size > MAX_ELEMENTS / q.heads)
        return infer_unbuilt(call, "v", "a token of y has more than the limit of 2^48 elements");
    return infer_shape(call, call->in[IN_K],
                       shape_of((Heads){q.batch, k.heads, k.tokens, q.size, q.is_packed})) &&
           infer_shape(call, call->in[IN_V],
                       shape_of((Heads){q.batch, k.heads, k.tokens, v.size, q.is_packed}));
}

// Gives the present key and value their shapes.
static bool infer_cache(Inference *call, Heads k, Heads v) {
    const Tensor *key = call->in[IN_PAST_KEY], *value = call->in[IN_PAST_VALUE];
    if (!key != !value)
        return infer_invalid(call, (key ? key : value)->name,
                             "past_key and past_value go together");
    if (key && call->in[IN_NONPAD])
        return infer_invalid(call, "nonpad_kv_seqlen", "nonpad_kv_seqlen cannot go with past_key");
    if (key && !infer_rank(call, key, 4))
        return false;
    int64_t past = key ? key->shape.sizes[2] : 0;
    for (int i = 0; i < 2; i++) {
        Shape shape = {4, {k.batch, k.heads, past, i ? v.size : k.size}};
        if (!infer_shape(call, call->in[IN_PAST_KEY + i], shape))
            return false;
        shape.sizes[2] += k.tokens;
        call->out[OUT_PRESENT_KEY + i].shape = shape;
        call->out[OUT_PRESENT_KEY + i].dtype = call->in[IN_K + i]->dtype;
    }
    return infer_shape(call, call->in[IN_NONPAD], (Shape){1, {k.batch}});
}

static bool infer_mask(Inference *call, const Shape *scores) {
    const Tensor *mask = call->in[IN_MASK];
    if (!mask)
        return true;
    Shape target = *scores, both;
    int64_t keys = mask->shape.rank ? mask->shape.sizes[mask->shape.rank - 1] : INT64_MAX;
    target.sizes[3] = keys;
    if (keys <= scores->sizes[3] && shape_broadcast(&mask->shape, &target, &both) &&
        shape_equal(&both, &target))
        return true;
    return infer_invalid(call, "mask", "the shape %s of mask does not fit the scores' %s",
                         shape_text(&mask->shape).text, shape_text(scores).text);
}

static bool infer(Inference *call) {
    if (!infer_heads(call, IN_Q) || !infer_heads(call, IN_K) || !infer_heads(call, IN_V))
        return false;
    Heads q = attention_heads(call->in, call->attrs, IN_Q);
    Heads k = attention_heads(call->in, call->attrs, IN_K);
    Heads v = attention_heads(call->in, call->attrs, IN_V);
    if (!infer_keys(call, q, k, v) || !infer_cache(call, k, v) ||
        !infer_float_type(call, "softmax_precision"))
        return false;
    int64_t mode = attrs_int(call->attrs, "qk_matmul_output_mode");
    if (mode < SCORES_PLAIN || mode > SCORES_NORMALISED)
        return infer_invalid(call, "qk_matmul_output_mode", "qk_matmul_output_mode must be 0 to 3");

    Shape scores = {4, {q.batch, q.heads, q.tokens, call->out[OUT_PRESENT_KEY].shape.sizes[2]}};
    call->out[OUT_SCORES].shape = scores;
    call->out[OUT_LSE].shape = (Shape){3, {q.batch, q.heads, q.tokens}};
    if (call->in[IN_Q]->dtype == OPSPEC_F64)
        call->out[OUT_LSE].dtype = OPSPEC_F64;
    q.size = v.size;
    Shape y = shape_of(q);
    return infer_mask(call, &scores) && infer_output(call, &y);
}

// The two matrix products, over all keys whatever a mask hides. Each has two gradients.
static double operations(const Problem *problem) {
    Heads q = attention_heads(problem->in, problem->attrs, IN_Q);
    Heads v = attention_heads(problem->in, problem->attrs, IN_V);
    int64_t keys = v.tokens + attention_heads(problem->in, problem->attrs, IN_PAST_KEY).tokens;
    double scores = (double)q.batch * (double)q.heads * (double)q.tokens * (double)keys;
    return (problem->backward ? 4 : 2) * scores * (double)(q.size + v.size);
}

static const PortDecl inputs[] = {
    {"q", "[batch, heads, queries, head size] or [batch, queries, heads * head size]",
     DTYPES_FLOAT},
    {"k", "Likewise, with keys for queries. Neighbouring heads of q may share one", DTYPES_FLOAT},
    {"v", "As k, with a head size of its own", DTYPES_FLOAT},
    {"mask", "True where a key counts, or added to the scores. Keys past its end do not count",
     DTYPES_FLOAT | OPSPEC_BOOL, .optional = true},
    {"past_key", "[batch, heads, earlier keys, head size], put before k", DTYPES_FLOAT,
     .optional = true},
    {"past_value", "Likewise for v", DTYPES_FLOAT, .optional = true},
    {"nonpad_kv_seqlen",
     "[batch], how many of each sample's keys count. Later slots of k and v may hold anything",
     DTYPES_INTEGER, OPSPEC_I64, .optional = true},
    {0},
};

static const PortDecl outputs[] = {
    {"y", "As q, with the head size of v", DTYPES_REAL},
    {"present_key", "past_key and k together, with 4 axes", DTYPES_FLOAT, .optional = true},
    {"present_value", "Likewise for v", DTYPES_FLOAT, .optional = true},
    {"qk_matmul_output", "[batch, heads, queries, all keys], the scores at one stage", DTYPES_FLOAT,
     .optional = true},
    {"lse", "[batch, heads, queries], ln(sum(exp(scores))); f32, or f64 for f64", DTYPES_FLOAT,
     OPSPEC_F32, .optional = true},
    {0},
};

static const AttrDecl attrs[] = {
    {"is_causal", ATTR_FLAG, "A query sees no later key", "false"},
    {"causal_align", ATTR_TEXT,
     "Whether the first query is level with the first key of k, or the last with the last that "
     "counts",
     "top_left", .choices = "top_left bottom_right"},
    {"scale", ATTR_REAL, "Multiplies the scores; 1 / sqrt(head size) if absent"},
    {"softcap", ATTR_REAL,
     "If above 0, scores become softcap * tanh(score / softcap) before the mask", "0"},
    {"q_num_heads", ATTR_INT, "Needed if q has 3 axes"},
    {"kv_num_heads", ATTR_INT, "Needed if k and v have 3 axes"},
    {"qk_matmul_output_mode", ATTR_INT,
     "That output is 0: scaled, 1: capped too, 2: masked too, 3: after the softmax", "0"},
    {"softmax_precision", ATTR_DTYPE, "The type that the softmax is computed in"},
    {0},
};

static const Operator attention = {
    .name = "attention",
    .summary = "softmax(scale * q k^T + mask) v for each head",
    .inputs = inputs,
    .outputs = outputs,
    .attrs = attrs,
    .example = "inputs:\n  q: {shape: [2, 4, 37, 64]}\n  k: {shape: [2, 4, 37, 64]}\n"
               "  v: {shape: [2, 4, 37, 64]}\nattrs: {is_causal: true}\n",
    .may_lose_nan = true,
    .infer = infer,
    .expose = attention_expose,
    .row_kinds = attention_row_kinds,
    .further_runs = attention_runs,
    .operations = operations,
    .scratch = attention_scratch,
    .forward = attention_forward,
    .backward = attention_backward,
};

const Family attention_family = {&attention, 1};
