#include "operator/scratch.h"
#include "ops/attention/block.h"

// Enough rows to repay packing the keys for a matrix product, unless the keys are very many.
enum { BLOCK_ROWS = 64, BLOCK_ELEMENTS = 1 << 21 };

Block block_begin(const Block *planned, Reference *reference) {
    Block own = *planned, *block = &own;
    block->reference = reference;
    int64_t size = block->most_rows * block->keys;
    for (int i = 0; i < 2; i++) {
        int64_t width = block->fresh[i].size;
        block->cache[i] = matrix_dense(REFERENCE_SCRATCH(reference, double, (block->keys * width)),
                                       block->keys, width);
    }
    block->queries.data = REFERENCE_SCRATCH(reference, double, (block->most_rows * block->q.size));
    block->about = REFERENCE_SCRATCH(reference, QueryRow, block->most_rows);
    block->weights = REFERENCE_SCRATCH(reference, double, size);
    block->weight_errors = REFERENCE_SCRATCH(reference, double, size);
    if (reference->problem->backward && block->softcap > 0) {
        block->slopes = REFERENCE_SCRATCH(reference, double, size);
        block->slope_errors = REFERENCE_SCRATCH(reference, double, size);
    }
    if (!reference->problem->backward && model_is_coarse(&reference->model))
        block->gains = REFERENCE_SCRATCH(reference, double, size);
    block->products = product_new(reference, block->most_rows, block->keys, 0);
    block->spare_row = REFERENCE_SCRATCH(reference, double, block->keys);
    return own;
}

// Masks and lengths only pick terms, so they may be anything.
static bool has_random_terms(const Reference *reference) {
    bool is_random = !reference->problem->backward || reference->dy[0]->is_random;
    for (int slot = IN_Q; slot <= IN_PAST_VALUE; slot++)
        is_random &= slot == IN_MASK || !reference->in[slot] || reference->in[slot]->is_random;
    return is_random;
}

bool block_open(Block *block, Reference *reference) {
    const Attr *attrs = reference->attrs;
    model_compute_in(&reference->model, opspec_find(attrs, "softmax_precision"));
    reference->is_random = has_random_terms(reference);
    *block = (Block){reference, attention_heads(reference->in, attrs, IN_Q)};
    for (int i = 0; i < 2; i++) {
        block->fresh[i] = attention_heads(reference->in, attrs, IN_K + i);
        block->past[i] = attention_heads(reference->in, attrs, IN_PAST_KEY + i);
    }
    block->y = block->q;
    block->y.size = block->fresh[1].size;
    block->keys = block->mask_keys = block->past[0].tokens + block->fresh[0].tokens;
    block->most_rows =
        MIN(block->q.tokens, MAX(MIN(BLOCK_ELEMENTS / (block->keys + 1), BLOCK_ROWS), 1));
    block->scale = attention_scale(attrs, block->q.size);
    block->softcap = attrs_real(attrs, "softcap");

    const Tensor *mask = reference->in[IN_MASK];
    if (mask) {
        block->mask_keys = mask->shape.sizes[mask->shape.rank - 1];
        Shape target = {4, {block->q.batch, block->q.heads, block->q.tokens, block->mask_keys}};
        block->mask = broadcast_to(mask, &target);
    }
    return block->q.batch > 0;
}

static void load_tokens(const Block *block, const Tensor *tensor, const Heads *heads, int64_t head,
                        int64_t first, int64_t count, double *to) {
    for (int64_t i = 0; i < count; i++)
        dtype_load(tensor->dtype, tensor->data, heads_offset(heads, block->sample, head, first + i),
                   heads->size, to + i * heads->size);
}

Matrix block_load(const Block *block, const Tensor *tensor, const Heads *heads, double *memory) {
    load_tokens(block, tensor, heads, block->head, block->first_query, block->rows, memory);
    return matrix_dense(memory, block->rows, heads->size);
}

static void load_cache(const Block *block) {
    Tensor *const *in = block->reference->in;
    for (int i = 0; i < 2; i++) {
        const Heads *past = &block->past[i], *fresh = &block->fresh[i];
        double *to = (double *)block->cache[i].data;
        load_tokens(block, in[IN_PAST_KEY + i], past, block->kv_head, 0, past->tokens, to);
        load_tokens(block, in[IN_K + i], fresh, block->kv_head, 0, fresh->tokens,
                    to + past->tokens * fresh->size);
    }
}

// Unused slots are no part of the problem. Only an output of the raw scores shows their keys.
static void clear_unused_slots(const Block *block) {
    const Reference *reference = block->reference;
    bool shows_keys = !reference->problem->backward && reference->out[OUT_SCORES];
    for (int i = shows_keys; i < 2; i++) {
        int64_t width = block->cache[i].columns;
        memset((double *)block->cache[i].data + block->used_keys * width, 0,
               (size_t)((block->keys - block->used_keys) * width) * sizeof(double));
    }
}

static int64_t blocks_a_head(const Block *block) {
    return block->q.tokens ? DIVIDE_UP(block->q.tokens, block->most_rows) : 0;
}

// A head of keys that no query meets still begins and ends.
int64_t blocks_a_kv_head(const Block *block) {
    return MAX(block->q.heads / block->fresh[0].heads * blocks_a_head(block), 1);
}

int64_t block_cost(const Block *block) {
    return product_cost(block->most_rows, 4 * block->q.size, block->keys + 1);
}

// `number` counts within the head of keys.
static void take_queries(Block *block, const BlockRule *rule, int64_t number) {
    int64_t group = block->q.heads / block->fresh[0].heads, blocks = blocks_a_head(block);
    if (group * blocks == 0)
        return;
    block->head = block->kv_head * group + number / blocks;
    block->first_query = number % blocks * block->most_rows;
    block->rows = MIN(block->q.tokens - block->first_query, block->most_rows);
    block->queries =
        block_load(block, block->reference->in[IN_Q], &block->q, (double *)block->queries.data);
    block_weigh(block);
    rule->take(block, rule->context);
}

void blocks_run(Block *block, const BlockRule *rule, int64_t first, int64_t end) {
    int64_t kv_heads = block->fresh[0].heads, each = blocks_a_kv_head(block);
    for (int64_t i = first; i < end && !reference_expired(block->reference, block_cost(block));
         i++) {
        block->sample = i / each / kv_heads;
        block->kv_head = i / each % kv_heads;
        block->used_keys =
            attention_used_slots(block->reference->in[IN_NONPAD], block->sample, block->keys);
        if (i == first || i % each == 0) {
            load_cache(block);
            if (i % each == 0 && rule->begin_head)
                rule->begin_head(block, rule->context);
            clear_unused_slots(block);
        }
        take_queries(block, rule, i % each);
        if (i % each == each - 1 && rule->end_head)
            rule->end_head(block, rule->context);
    }
}

double attention_scratch(const Problem *problem, int threads) {
    Heads q = attention_heads(problem->in, problem->attrs, IN_Q);
    Heads v = attention_heads(problem->in, problem->attrs, IN_V);
    double keys =
        (double)(v.tokens + attention_heads(problem->in, problem->attrs, IN_PAST_KEY).tokens);
    double cache = keys * (double)(q.size + v.size);
    double scores = MIN(keys * (double)MIN(q.tokens, BLOCK_ROWS), MAX(keys, BLOCK_ELEMENTS));
    double doubles = problem->backward ? 7 * cache + 12 * scores : cache + 6 * scores;
    double mask = problem->backward ? sizeof(Sum) * scratch_scalars(problem->out + IN_MASK, 1) : 0;
    double blocks = (double)q.batch * (double)q.heads * (double)q.tokens;
    return sizeof(double) * doubles * MIN(threads, blocks) + mask;
}
