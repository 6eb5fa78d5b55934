#include <inttypes.h>

#include "operator/infer.h"
#include "ops/paged_attention/paged_attention.h"

// k and v have `rank` axes, of which the last two are the heads and their size.
static bool infer_heads(Inference *call, int rank) {
    const Tensor *q = call->in[IN_Q], *k = call->in[IN_K], *v = call->in[IN_V];
    if (!infer_rank(call, q, 3) || !infer_rank(call, k, rank) || !infer_rank(call, v, rank))
        return false;
    int64_t heads = q->shape.sizes[1], shared = k->shape.sizes[rank - 2];
    if (heads == 0 || q->shape.sizes[2] == 0)
        return infer_invalid(call, "q", "q must have at least one head, which is not empty");
    if (shared == 0 || heads % shared != 0)
        return infer_invalid(call, k->name,
                             "the %" PRId64 " heads of q cannot share %" PRId64 " of %s", heads,
                             shared, k->name);
    Shape keys = k->shape, values = k->shape, y = q->shape;
    keys.sizes[rank - 1] = q->shape.sizes[2];
    y.sizes[2] = values.sizes[rank - 1] = v->shape.sizes[rank - 1];
    call->out[BATCH_OUT_LSE].shape = (Shape){2, {y.sizes[0], heads}};
    if (q->dtype == OPSPEC_F64)
        call->out[BATCH_OUT_LSE].dtype = OPSPEC_F64;
    return infer_shape(call, k, keys) && infer_shape(call, v, values) && infer_output(call, &y);
}

static bool infer_window(Inference *call, bool is_causal) {
    const Attr *window = opspec_find(call->attrs, "window");
    if (window && window->ints[0] < 1)
        return infer_invalid(call, "window",
                             "window counts a query's own key, so it must be at least 1; "
                             "leave it out for none");
    return !window || is_causal || infer_invalid(call, "window", "window needs is_causal");
}

// `count` is that of the sequences.
static bool infer_offsets(Inference *call, const Tensor *offsets, int64_t count, const Tensor *of) {
    if (!infer_shape(call, offsets, (Shape){1, {count + 1}}))
        return false;
    return count > 0 || of->shape.sizes[0] == 0 ||
           infer_invalid(call, offsets->name, "%s has no sequence for the rows of %s",
                         offsets->name, of->name);
}

static bool infer_paged(Inference *call) {
    Tensor *const *in = call->in;
    if (!infer_heads(call, 4) || !infer_window(call, true) || !infer_rank(call, in[PAGED_TABLE], 2))
        return false;
    if (tensor_count(in[IN_K]) == 0)
        return infer_invalid(call, "k_cache", "k_cache must have at least one page of one key");
    int64_t count = in[PAGED_TABLE]->shape.sizes[0], queries = in[IN_Q]->shape.sizes[0];
    if (in[PAGED_TABLE]->shape.sizes[1] > MAX_ELEMENTS / in[IN_K]->shape.sizes[1])
        return infer_unbuilt(call, "page_table", "a row of page_table has room for over 2^48 keys");
    if (!in[PAGED_Q_OFFSETS] && queries != count)
        return infer_invalid(call, "q",
                             "q has %" PRId64 " queries for the %" PRId64
                             " sequences of page_table, so it needs q_offsets",
                             queries, count);
    return infer_shape(call, in[PAGED_LENGTHS], (Shape){1, {count}}) &&
           (!in[PAGED_Q_OFFSETS] || infer_offsets(call, in[PAGED_Q_OFFSETS], count, in[IN_Q])) &&
           infer_shape(call, in[PAGED_SINKS], (Shape){1, {in[IN_Q]->shape.sizes[1]}}) &&
           infer_shape(call, in[PAGED_K_SCALE], (Shape){0}) &&
           infer_shape(call, in[PAGED_V_SCALE], (Shape){0});
}

static bool infer_varlen(Inference *call) {
    Tensor *const *in = call->in;
    if (!infer_heads(call, 3) || !infer_window(call, attrs_int(call->attrs, "is_causal")) ||
        !infer_rank(call, in[VARLEN_Q_OFFSETS], 1))
        return false;
    int64_t count = MAX(tensor_count(in[VARLEN_Q_OFFSETS]) - 1, 0);
    return infer_offsets(call, in[VARLEN_Q_OFFSETS], count, in[IN_Q]) &&
           infer_offsets(call, in[VARLEN_KV_OFFSETS], count, in[IN_K]);
}

#define QUERIES "q", "[queries, heads, head size], one sequence after another", DTYPES_FLOAT
#define INDICES OPSPEC_I32 | OPSPEC_I64, OPSPEC_I32
#define CACHED (DTYPES_FLOAT | OPSPEC_F8E4M3FN | OPSPEC_F8E5M2)
#define CACHE_SCALE OPSPEC_F32 | OPSPEC_F64, OPSPEC_F32, .optional = true, .nonzero = true

static const PortDecl paged_inputs[] = {
    {QUERIES},
    {"k_cache", "[pages, page size, heads, head size]. Neighbouring heads of q may share one",
     CACHED},
    {"v_cache", "Likewise, with a head size of its own", CACHED},
    {"page_table",
     "[sequences, most pages], the pages of each in order. The rest of a row may hold anything",
     INDICES},
    {"kv_lengths", "[sequences], how many keys each has, those of its queries included", INDICES},
    {"q_offsets", "[sequences + 1], where each starts in q. If absent, each has one query", INDICES,
     .optional = true},
    {"sinks", "[heads], one more score in each softmax, with no value. It is not scaled or capped",
     DTYPES_FLOAT, .optional = true},
    {"k_scale", "[], multiplies k_cache", CACHE_SCALE},
    {"v_scale", "[], multiplies v_cache", CACHE_SCALE},
    {0},
};

static const PortDecl varlen_inputs[] = {
    {QUERIES},
    {"k", "[keys, heads, head size], likewise. Neighbouring heads of q may share one",
     DTYPES_FLOAT},
    {"v", "As k, with a head size of its own", DTYPES_FLOAT},
    {"q_offsets", "[sequences + 1], where each starts in q, and last the number of queries",
     INDICES},
    {"kv_offsets", "Likewise for k and v", INDICES},
    {0},
};

static const PortDecl outputs[] = {
    {"y", "As q, with the head size of the values. Zeros for a query that sees no key",
     DTYPES_FLOAT},
    {"lse",
     "[queries, heads], ln(sum(exp(scores))), which is -inf of no scores; f32, or f64 for f64",
     DTYPES_FLOAT, OPSPEC_F32, .optional = true},
    {0},
};

// paged_attention has all but the first.
static const AttrDecl attrs[] = {
    {"is_causal", ATTR_FLAG,
     "A sequence's queries are its last positions, and each sees the keys up to its own", "false"},
    {"scale", ATTR_REAL, "Multiplies the scores; 1 / sqrt(head size) if absent"},
    {"window", ATTR_INT, "A causal query sees only this many keys, its own included"},
    {"softcap", ATTR_REAL, "If above 0, scores become softcap * tanh(score / softcap)", "0"},
    {0},
};

#define SHARED                                                                                     \
    .outputs = outputs, .may_lose_nan = true, .exposes_last_first = true, .expose = batch_expose,  \
    .row_kinds = batch_row_kinds, .refuse_data = batch_refuse, .scratch = batch_scratch,           \
    .forward = batch_reference

static const Operator operators[] = {
    {
        .name = "paged_attention",
        .summary =
            "Causal attention of each sequence's last positions to its keys in a paged cache",
        .inputs = paged_inputs,
        .attrs = attrs + 1,
        .example = "inputs:\n  q: {shape: [5, 8, 64]}\n  k_cache: {shape: [40, 16, 2, 64]}\n"
                   "  v_cache: {shape: [40, 16, 2, 64]}\n  page_table: {shape: [5, 9]}\n"
                   "  kv_lengths: {shape: [5]}\n",
        .infer = infer_paged,
        .further_runs = paged_runs,
        SHARED,
    },
    {
        .name = "varlen_attention",
        .summary = "Attention within each of several sequences that are packed without padding",
        .inputs = varlen_inputs,
        .attrs = attrs,
        .example = "inputs:\n  q: {shape: [70, 4, 64]}\n  k: {shape: [150, 2, 64]}\n"
                   "  v: {shape: [150, 2, 64]}\n  q_offsets: {shape: [6]}\n"
                   "  kv_offsets: {shape: [6]}\nattrs: {is_causal: true}\n",
        .infer = infer_varlen,
        .further_runs = varlen_runs,
        .backward = batch_reference,
        SHARED,
    },
};

const Family paged_attention_family = {operators, LENGTH(operators)};
