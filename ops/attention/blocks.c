#include "operator/scratch.h"
#include "ops/attention/block.h"

// Enough rows to repay packing the keys for a matrix product, unless the keys are very many.
enum { BLOCK_ROWS = 64, BLOCK_ELEMENTS = 1 << 21 };

Block block_begin(const Block *planned, Reference *reference) {
    Block own = *planned, *block = &own;
    block->reference = reference;
    int64_t size = block->most_rows * block->most_keys;
    for (int i = 0; i < 2; i++) {
        int64_t width = block->fresh[i].size;
        block->cache[i] = matrix_dense(
            REFERENCE_SCRATCH(reference, double, (block->most_keys * width)), 0, width);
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
    block->products = product_new(reference, block->most_rows, block->most_keys, 0);
    block->spare_row = REFERENCE_SCRATCH(reference, double, block->most_keys);
    return own;
}

// Masks and lengths only pick terms, so they may be anything.
static bool has_random_terms(const Reference *reference) {
    bool is_random = !reference->problem->backward || reference->dy[0]->is_random;
    for (int slot = IN_Q; slot <= IN_PAST_VALUE; slot++)
        is_random &= slot == IN_MASK || !reference->in[slot] || reference->in[slot]->is_random;
    return is_random;
}

static void open_samples(Block *block) {
    const Reference *reference = block->reference;
    int64_t keys = block->past[0].tokens + block->fresh[0].tokens;
    Sequence *samples = REFERENCE_SCRATCH(reference, Sequence, block->q.batch);
    for (int64_t i = 0; i < block->q.batch; i++)
        samples[i] =
            (Sequence){i, .queries = block->q.tokens, .keys = keys,
                       .used_keys = attention_used_slots(reference->in[IN_NONPAD], i, keys)};
    block->sequences = samples;
    block->sequence_count = block->q.batch;
}

bool block_open(Block *block, Reference *reference) {
    const Attr *attrs = reference->attrs;
    model_compute_in(&reference->model, opspec_find(attrs, "softmax_precision"));
    reference->is_random = has_random_terms(reference);
    Heads q = attention_heads(reference->in, attrs, IN_Q);
    *block = (Block){
        reference,
        q,
        .cache_scales = {1, 1},
        .is_causal = attrs_int(attrs, "is_causal"),
        .aligns_last = attrs_text_is(attrs, "causal_align", "bottom_right"),
        .gives_scores = !reference->problem->backward && reference->out[OUT_SCORES],
        .lse_output = OUT_LSE,
        .lse = {q.batch, q.heads, q.tokens, 1},
    };
    for (int i = 0; i < 2; i++) {
        block->fresh[i] = attention_heads(reference->in, attrs, IN_K + i);
        block->past[i] = attention_heads(reference->in, attrs, IN_PAST_KEY + i);
    }
    const Tensor *mask = reference->in[IN_MASK];
    if (mask) {
        block->mask_keys = mask->shape.sizes[mask->shape.rank - 1];
        Shape target = {4, {q.batch, q.heads, q.tokens, block->mask_keys}};
        block->mask = broadcast_to(mask, &target);
    }
    open_samples(block);
    block_plan(block);
    return q.batch > 0;
}

static int64_t rows_a_kv_head(const Block *block, const Sequence *sequence) {
    return block->q.heads / block->fresh[0].heads * sequence->queries;
}

// A head of keys that no query meets still begins and ends.
static int64_t blocks_a_kv_head(const Block *block, const Sequence *sequence) {
    return MAX(DIVIDE_UP(rows_a_kv_head(block, sequence), block->most_rows), 1);
}

void block_plan(Block *block) {
    Reference *reference = block->reference;
    block->y = block->q;
    block->y.size = block->fresh[1].size;
    block->scale = attention_scale(reference->attrs, block->q.size);
    block->softcap = attrs_real(reference->attrs, "softcap");
    int64_t rows = 0;
    for (int64_t i = 0; i < block->sequence_count; i++) {
        rows = MAX(rows, rows_a_kv_head(block, &block->sequences[i]));
        block->most_keys = MAX(block->most_keys, block->sequences[i].keys + (block->sinks != NULL));
    }
    block->most_rows = MAX(MIN(MIN(BLOCK_ELEMENTS / (block->most_keys + 1), BLOCK_ROWS), rows), 1);
    int64_t *firsts = ARENA_NEW(reference->arena, int64_t, block->sequence_count + 1);
    for (int64_t i = 0; i < block->sequence_count; i++)
        firsts[i + 1] =
            firsts[i] + block->fresh[0].heads * blocks_a_kv_head(block, &block->sequences[i]);
    block->first_blocks = firsts;
}

int64_t blocks_before(const Block *block, int64_t kv_head) {
    int64_t number = kv_head / block->fresh[0].heads, within = kv_head % block->fresh[0].heads;
    return block->first_blocks[number] +
           (within ? within * blocks_a_kv_head(block, &block->sequences[number]) : 0);
}

int64_t block_cost(const Block *block) {
    return product_cost(block->most_rows, 4 * block->q.size, block->most_keys + 1);
}

Matrix block_load(const Block *block, const Tensor *tensor, const Heads *heads, double *memory) {
    for (int64_t row = 0; row < block->rows; row++)
        dtype_load(tensor->dtype, tensor->data, block_offset(block, heads, row), heads->size,
                   memory + row * heads->size);
    return matrix_dense(memory, block->rows, heads->size);
}

static void load_cache(Block *block) {
    const Sequence *sequence = block->sequence;
    int64_t past = block->past[0].tokens;
    block->keys = sequence->keys + (block->sinks != NULL);
    for (int i = 0; i < 2; i++) {
        int64_t width = block->cache[i].columns;
        double *to = (double *)block->cache[i].data, scale = block->cache_scales[i];
        block->cache[i].rows = block->keys;
        for (int64_t key = 0; key < sequence->keys; key++) {
            const Tensor *tensor = block->reference->in[(key < past ? IN_PAST_KEY : IN_K) + i];
            int64_t first =
                key < past ? sequence_key(sequence, &block->past[i], block->kv_head, key)
                           : sequence_key(sequence, &block->fresh[i], block->kv_head, key - past);
            dtype_load(tensor->dtype, tensor->data, first, width, to + key * width);
        }
        for (int64_t j = 0; scale != 1 && j < sequence->keys * width; j++)
            to[j] *= scale;
    }
}

// Unused slots are no part of the problem. Only an output of the raw scores shows their keys.
static void clear_unused_slots(const Block *block) {
    int64_t used = block->sequence->used_keys;
    for (int i = block->gives_scores; i < 2; i++) {
        int64_t width = block->cache[i].columns;
        memset((double *)block->cache[i].data + used * width, 0,
               (size_t)((block->keys - used) * width) * sizeof(double));
    }
}

// `number` counts within the head of keys.
static void take_queries(Block *block, const BlockRule *rule, int64_t number) {
    block->first_row = number * block->most_rows;
    block->rows = MIN(rows_a_kv_head(block, block->sequence) - block->first_row, block->most_rows);
    if (block->rows == 0)
        return;
    block->queries =
        block_load(block, block->reference->in[IN_Q], &block->q, (double *)block->queries.data);
    block_weigh(block);
    rule->take(block, rule->context);
}

void blocks_run(Block *block, const BlockRule *rule, int64_t first, int64_t end) {
    int64_t number = 0;
    for (int64_t i = first; i < end && !reference_expired(block->reference, block_cost(block));
         i++) {
        while (block->first_blocks[number + 1] <= i)
            number++;
        block->sequence = &block->sequences[number];
        int64_t each = blocks_a_kv_head(block, block->sequence);
        int64_t within = (i - block->first_blocks[number]) % each;
        block->kv_head = (i - block->first_blocks[number]) / each;
        if (i == first || within == 0) {
            load_cache(block);
            if (within == 0 && rule->begin_head)
                rule->begin_head(block, rule->context);
            clear_unused_slots(block);
        }
        take_queries(block, rule, within);
        if (within == each - 1 && rule->end_head)
            rule->end_head(block, rule->context);
    }
}

double blocks_scratch(const Problem *problem, Heads q, Heads v, double keys, int threads) {
    double queries = (double)q.heads * (double)q.tokens;
    double cache = keys * (double)(q.size + v.size);
    double scores =
        MIN(keys * MIN(queries / (double)v.heads, BLOCK_ROWS), MAX(keys, BLOCK_ELEMENTS));
    double doubles = problem->backward ? 7 * cache + 12 * scores : cache + 6 * scores;
    return sizeof(double) * doubles * MIN(threads, (double)q.batch * queries);
}

double attention_scratch(const Problem *problem, int threads) {
    Heads q = attention_heads(problem->in, problem->attrs, IN_Q);
    Heads v = attention_heads(problem->in, problem->attrs, IN_V);
    int64_t keys = v.tokens + attention_heads(problem->in, problem->attrs, IN_PAST_KEY).tokens;
    double mask = problem->backward ? sizeof(Sum) * scratch_scalars(problem->out + IN_MASK, 1) : 0;
    double samples = keys || q.tokens ? sizeof(Sequence) * (double)q.batch : 0;
    return blocks_scratch(problem, q, v, (double)keys, threads) + mask + samples;
}
