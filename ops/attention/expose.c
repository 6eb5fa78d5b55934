// Data for attention. Every key's first element is near KEY_LEVEL, and the last key's is higher. So
// a query's first element moves all its scores far from zero, which exposes a missing or stale
// maximum, or gives the last key half of the weight, which exposes a dropped tail. Going
// forward, the first key's is lower, so a query can make it a sink: each later tile then adds less
// than a narrow type's rounding, and a narrow running sum loses them all.
#include "operator/estimate.h"
#include "ops/attention/attention.h"
#include "tensor/fill.h"

enum { KEY_LEVEL = 4, LAST_KEY_LEAD = 2, FIRST_KEY_LAG = 2, VALUE_LEVEL = 2 };
enum { PLAIN, SPIKE, HIGH, LOW, SINK, DEEP };

static const int query_kinds[] = {SPIKE, PLAIN, HIGH, SINK, LOW, PLAIN, DEEP};

// Below the -10,000 that some kernels mask with. In f16 the products would overflow.
static const double deep_score = -16384;

static void rework_queries(const Problem *problem) {
    Tensor *tensor = problem->in[IN_Q];
    Heads q = attention_heads(problem->in, problem->attrs, IN_Q);
    int64_t keys = attention_heads(problem->in, problem->attrs, IN_K).tokens +
                   attention_heads(problem->in, problem->attrs, IN_PAST_KEY).tokens;
    double log_keys = 0.625 * (64 - __builtin_clzll((uint64_t)keys | 1));
    // Gradients sum over queries, so there one query's wide bound would hide faults in the others.
    double far = problem->backward ? 8 : tensor->dtype == OPSPEC_F64 ? 768 : 112;
    double sink_lead = 0.7 * MIN(dtype_info(tensor->dtype)->precision, 11) + 4;
    double lowest_key = KEY_LEVEL - (problem->backward ? 0 : FIRST_KEY_LAG);
    double firsts[] = {[SPIKE] = log_keys / LAST_KEY_LEAD,
                       [HIGH] = far / KEY_LEVEL,
                       [LOW] = -1.25 * far / lowest_key,
                       [SINK] = -sink_lead / FIRST_KEY_LAG,
                       [DEEP] = deep_score / lowest_key};
    bool goes_deep = !problem->backward && dtype_info(tensor->dtype)->highest > 0x1p127;
    double scale = attention_scale(problem->attrs, q.size);
    for (int64_t row = 0; row < q.batch * q.heads * q.tokens; row++) {
        int kind = query_kinds[(uint64_t)(problem->first_row + row) % LENGTH(query_kinds)];
        if (kind == PLAIN || (kind == SINK && problem->backward) || (kind == DEEP && !goes_deep))
            continue;
        int64_t head = row / q.tokens;
        double limit = kind == DEEP ? 0x1p20 : 4096;
        tensor_set(tensor, heads_offset(&q, head / q.heads, head % q.heads, row % q.tokens),
                   greater(lesser(firsts[kind] / scale, limit), -limit));
    }
}

static void rework_keys(const Problem *problem, int slot) {
    Tensor *tensor = problem->in[slot];
    Heads k = attention_heads(problem->in, problem->attrs, slot);
    bool has_sink =
        !problem->backward && k.tokens > 1 && (slot == IN_PAST_KEY || !problem->in[IN_PAST_KEY]);
    for (int64_t row = 0; row < k.batch * k.heads * k.tokens; row++) {
        int64_t head = row / k.tokens, token = row % k.tokens;
        int64_t first = heads_offset(&k, head / k.heads, head % k.heads, token);
        double lead = slot == IN_K && token == k.tokens - 1 ? LAST_KEY_LEAD : 0;
        if (has_sink && token == 0)
            lead = -FIRST_KEY_LAG;
        tensor_set(tensor, first, KEY_LEVEL + lead + tensor_get(tensor, first) / 4);
    }
}

// A mean of values of both signs is small beside its bound. In columns of one sign the bound is
// only a rounding or two of the result, so a narrow running output or a wrong denominator shows.
static void rework_values(const Problem *problem, int slot) {
    Tensor *tensor = problem->in[slot];
    Heads v = attention_heads(problem->in, problem->attrs, slot);
    for (int64_t row = 0; row < v.batch * v.heads * v.tokens; row++) {
        int64_t head = row / v.tokens;
        int64_t first = heads_offset(&v, head / v.heads, head % v.heads, row % v.tokens);
        for (int64_t i = 1; i < v.size; i += 2)
            tensor_set(tensor, first + i, tensor_get(tensor, first + i) + VALUE_LEVEL);
    }
}

// Every query sees a key. Some see none in the first tiles, where a running maximum is -infinity.
static void rework_mask(const Problem *problem, Tensor *mask) {
    int64_t keys = mask->shape.sizes[mask->shape.rank - 1];
    bool sees_last = !attrs_int(problem->attrs, "is_causal") && !problem->in[IN_NONPAD];
    for (int64_t row = 0; row < tensor_count(mask) / keys; row++) {
        int64_t hidden = sees_last && row % 4 == 1 ? keys * 3 / 4 : 0;
        for (int64_t j = 0; j <= hidden; j++)
            tensor_set(mask, row * keys + j, j == hidden);
    }
}

static void rework_lengths(const Problem *problem, Tensor *lengths, uint64_t key) {
    const Tensor *mask = problem->in[IN_MASK];
    int64_t keys = mask ? mask->shape.sizes[mask->shape.rank - 1]
                        : attention_heads(problem->in, problem->attrs, IN_K).tokens;
    for (int64_t i = 0; i < tensor_count(lengths); i++) {
        int64_t padding = (int64_t)(fill_random_unit(key, (uint64_t)i) * (double)keys);
        tensor_set(lengths, i, (double)(keys - padding));
    }
}

void attention_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    if (tensor_count(tensor) == 0)
        return;
    if (slot == IN_Q)
        rework_queries(problem);
    else if (slot == IN_K || slot == IN_PAST_KEY)
        rework_keys(problem, slot);
    else if ((slot == IN_V || slot == IN_PAST_VALUE) && !problem->backward)
        rework_values(problem, slot);
    else if (slot == IN_MASK && tensor->dtype == OPSPEC_BOOL)
        rework_mask(problem, tensor);
    else if (slot == IN_NONPAD)
        rework_lengths(problem, tensor, key);
}

RowKinds attention_row_kinds(const Problem *problem) {
    Heads q = attention_heads(problem->in, problem->attrs, IN_Q);
    return (RowKinds){q.batch * q.heads * q.tokens, LENGTH(query_kinds)};
}
