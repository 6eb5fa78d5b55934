// With the weights p, dp = dy v^T and the mean of dp under p: ds = p * (dp - mean). That is dmask;
// through the cap and the scale it gives dq = ds k and dk = ds^T q. And dv = p^T dy.
#include "ops/attention/block.h"

typedef struct Backward {
    double *dy;
    Product dp;
    double *ds, *ds_errors;
    Blend y, dq, dcache[2];
    Gradient dmask;
} Backward;

// Tiled kernels take the mean as dy . y, from a stored y. This is what that may add to its error.
static double stored_mean_error(const Block *block, const Backward *backward, int64_t row) {
    Reference *reference = block->reference;
    const Model *model = &reference->model;
    Sum dot = {0};
    double worst = 0, squares = 0;
    for (int64_t i = row * block->y.size; i < (row + 1) * block->y.size; i++) {
        Estimate y = blend_estimate(reference, &backward->y, i, 1);
        double error = y.below + (model->narrow + model->unit) * fabs(y.value) + model->underflow;
        sum_add_product(&dot, backward->dy[i], y.value);
        worst += fabs(backward->dy[i]) * error;
        squares += backward->dy[i] * error * backward->dy[i] * error;
    }
    // The bounds of y already lie several deviations out.
    if (reference->is_random)
        worst = lesser(2 * sqrt(squares) + model->narrow * fabs(dot.value), worst);
    return worst + sum_estimate(reference, &dot, 0).below;
}

VECTORIZED static void find_ds(const Block *block, const Backward *backward, int64_t row) {
    Reference *reference = block->reference;
    const Model *model = &reference->model;
    int64_t first = row * block->keys, end = first + block->keys;
    const double *p = block->weights, *p_error = block->weight_errors;
    double *ds = backward->ds, *error = backward->ds_errors;
    Sum weighted = {0};
    double lean = 0, scatter = 0;
    block_product_bounds(block, &backward->dp, row, error + first);
    for (int64_t i = first; i < end; i++) {
        ds[i] = backward->dp.value[i];
        error[i] = error[i] < 0 ? INFINITY : error[i];
        sum_add_product(&weighted, p[i], ds[i]);
        double term_error = p_error[i] * fabs(ds[i]) + (p[i] + p_error[i]) * error[i];
        weighted.below += term_error;
        lean += p_error[i] * ds[i];
        scatter += term_error * term_error;
    }
    if (model_is_coarse(model) && reference->is_random)
        weighted.below = lesser(fabs(lean) + BLEND_NORMS * sqrt(scatter), weighted.below);
    weighted.count = block->about[row].seen;
    double mean = weighted.value, mean_error = sum_estimate(reference, &weighted, 0).below +
                                               stored_mean_error(block, backward, row);
    // A query that sees no key adds nothing to any gradient.
    if (mean_error < 0 || (block->about[row].is_unknown && block->about[row].seen > 0))
        mean_error = INFINITY;
    double rounding = 3 * model->unit + 2 * model->declared.intermediates;
    for (int64_t i = first; i < end; i++) {
        double gap = ds[i] - mean,
               gap_error = error[i] + mean_error + rounding * (fabs(ds[i]) + fabs(mean));
        if (fabs(ds[i]) + fabs(mean) > model->largest)
            gap_error = INFINITY;
        ds[i] = p[i] * gap;
        error[i] = p_error[i] * fabs(gap) + (p[i] + p_error[i]) * gap_error;
    }
}

static void add_to_mask(const Block *block, Backward *backward, int64_t row) {
    Reference *reference = block->reference;
    const Model *model = &reference->model;
    const double *ds = backward->ds + row * block->keys;
    double *bound = block->spare_row;
    for (int64_t j = 0; j < block->mask_keys; j++) {
        bound[j] = backward->ds_errors[row * block->keys + j] + 2 * model->narrow * fabs(ds[j]) +
                   model->underflow;
        bound[j] = is_finite(bound[j]) ? bound[j] : UNKNOWN;
    }
    gradient_add(
        reference, &backward->dmask,
        (Tile){0, block_row(block, row) * block->mask_keys, block->mask_keys, ds, bound, bound});
}

VECTORIZED static void scale_ds(const Block *block, const Backward *backward) {
    const Model model = block->reference->model;
    double *ds = backward->ds, *error = backward->ds_errors, scale = block->scale;
    int64_t count = block->rows * block->keys;
    for (int64_t i = 0; block->slopes && i < count; i++) {
        error[i] = error[i] * block->slopes[i] + (fabs(ds[i]) + error[i]) * block->slope_errors[i];
        ds[i] *= block->slopes[i];
    }
    for (int64_t i = 0; i < count; i++) {
        ds[i] *= scale;
        error[i] = error[i] * fabs(scale) + 3 * model.unit * fabs(ds[i]) + model.flush +
                   blend_underflow(&model, ds[i], greater(fabs(scale), 1));
    }
}

static void emit_token(const Block *block, const Blend *blend, int64_t row, int slot,
                       int64_t first) {
    Reference *reference = block->reference;
    // ds may be rounded, and be made from a rounded p. Each head of a group may store its share.
    double roundings = (slot == IN_V || slot == IN_PAST_VALUE ? 1 : 2) +
                       (slot != IN_Q && block->q.heads > block->fresh[0].heads);
    // The scale may come last.
    double largest = reference->model.largest * (block->scale ? lesser(fabs(block->scale), 1) : 1);
    for (int64_t i = 0; i < blend->columns; i++) {
        int64_t index = row * blend->columns + i;
        Estimate estimate = blend_estimate(reference, blend, index, roundings);
        // Whether NaN and infinity get through a weight of 0 depends on which keys a kernel skips.
        bool is_unknown = !is_finite(estimate.value) || blend->magnitude[index] > largest;
        reference_put(reference, slot, first + i,
                      is_unknown ? within(estimate.value, UNKNOWN) : estimate);
    }
}

static void take_block(const Block *block, void *context) {
    Backward *backward = context;
    Reference *reference = block->reference;
    Matrix dy = block_load(block, reference->dy[0], &block->y, backward->dy);
    Matrix p = matrix_dense(block->weights, block->rows, block->keys);
    blend_clear(&backward->y, block->rows);
    blend_add(reference, &backward->y, p, block->weight_errors, block->cache[1]);
    product_reshape(&backward->dp, block->rows, block->keys);
    product_add(reference, &backward->dp, dy, matrix_transposed(block->cache[1]));
    for (int64_t row = 0; row < block->rows; row++) {
        backward->y.count = block->about[row].seen;
        find_ds(block, backward, row);
        if (reference->out[IN_MASK])
            add_to_mask(block, backward, row);
        for (int64_t j = 0;
             block->about[row].is_unknown && block->about[row].seen && j < block->keys; j++)
            block->weight_errors[row * block->keys + j] = INFINITY;
    }
    scale_ds(block, backward);

    Matrix ds = matrix_dense(backward->ds, block->rows, block->keys);
    blend_add(reference, &backward->dcache[0], matrix_transposed(ds), backward->ds_errors,
              block->queries);
    blend_add(reference, &backward->dcache[1], matrix_transposed(p), block->weight_errors, dy);
    blend_clear(&backward->dq, block->rows);
    blend_add(reference, &backward->dq, ds, backward->ds_errors, block->cache[0]);
    for (int64_t row = 0; row < block->rows; row++) {
        backward->dq.count = block->about[row].seen;
        emit_token(block, &backward->dq, row, IN_Q, block_offset(block, &block->q, row));
    }
}

static void begin_head(const Block *block, void *context) {
    Backward *backward = context;
    for (int i = 0; i < 2; i++)
        blend_clear(&backward->dcache[i], block->keys);
}

static void end_head(const Block *block, void *context) {
    const Backward *backward = context;
    int64_t past = block->past[0].tokens;
    for (int i = 0; i < 2; i++) {
        for (int64_t key = 0; key < block->keys; key++) {
            const Heads *heads = key < past ? &block->past[i] : &block->fresh[i];
            int64_t token = key < past ? key : key - past;
            emit_token(block, &backward->dcache[i], key, (key < past ? IN_PAST_KEY : IN_K) + i,
                       sequence_key(block->sequence, heads, block->kv_head, token));
        }
    }
}

// Whether the mask broadcasts, so that its gradient gathers from several rows.
static bool sums_dmask(const Block *block) {
    const Tensor *dmask = block->reference->out[IN_MASK];
    return dmask && tensor_count(dmask) !=
                        block->q.batch * block->q.heads * block->q.tokens * block->mask_keys;
}

static void backward_heads(Reference *reference, Part kv_heads, const void *context) {
    Block block = block_begin(context, reference);
    int64_t rows = block.most_rows, keys = block.most_keys;
    Backward backward = {
        .dy = REFERENCE_SCRATCH(reference, double, (rows * block.y.size)),
        .dp = product_new(reference, rows, keys, 0),
        .ds = REFERENCE_SCRATCH(reference, double, (rows * keys)),
        .ds_errors = REFERENCE_SCRATCH(reference, double, (rows * keys)),
        .y = blend_new(reference, rows, block.y.size),
        .dq = blend_new(reference, rows, block.q.size),
        .dcache = {blend_new(reference, keys, block.q.size),
                   blend_new(reference, keys, block.y.size)},
        .dmask = {IN_MASK, block.mask},
    };
    if (sums_dmask(&block))
        backward.dmask.sums =
            ARENA_NEW(reference->arena, Sum, tensor_count(reference->out[IN_MASK]));
    blocks_run(&block, &(BlockRule){begin_head, end_head, take_block, &backward},
               blocks_before(&block, kv_heads.first), blocks_before(&block, kv_heads.end));
    gradient_end(reference, &backward.dmask);
}

void blocks_backward(const Block *block) {
    int64_t kv_heads = block_kv_heads(block), each = blocks_before(block, kv_heads) / kv_heads;
    if (sums_dmask(block))
        backward_heads(block->reference, (Part){.end = kv_heads}, block);
    else
        reference_split(block->reference, kv_heads,
                        MIN(block_cost(block), PARALLEL_GRAIN) * MIN(each, PARALLEL_GRAIN),
                        backward_heads, block);
}

void attention_backward(Reference *reference) {
    Block block;
    if (block_open(&block, reference))
        blocks_backward(&block);
    else if (reference->out[IN_MASK])
        reference_emit_zeros(reference, IN_MASK);
}
