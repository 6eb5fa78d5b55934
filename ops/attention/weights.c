// From a block's queries to its softmax weights, with bounds. Scores become weights in place.
#include "ops/attention/block.h"

typedef struct Scores {
    int64_t row, keys;
    double *value, *error;
    QueryRow *about;
} Scores;

Estimate block_product(const Block *block, const Product *product, int64_t index) {
    const Model *model = &block->reference->model;
    Sum sum = product_sum(product, index);
    // Each factor may have been scaled first.
    sum.below = sum.above = 2 * model->unit * sum.magnitude;
    bool is_chopped = model->narrow > 0 || model->declared.operands > 0;
    return sum_estimate(block->reference, &sum, is_chopped ? SUM_CHOPPED : 0);
}

static void offer(const Block *block, const Scores *scores, int stage) {
    Reference *reference = block->reference;
    if (reference->problem->backward || !reference->out[OUT_SCORES] ||
        attrs_int(reference->attrs, "qk_matmul_output_mode") != stage)
        return;
    int64_t first = block_row(block, scores->row) * scores->keys;
    bool is_unknown = stage == SCORES_NORMALISED && scores->about->is_unknown;
    double stored = stage == SCORES_NORMALISED ? 2 * reference->model.narrow : 0;
    for (int64_t j = 0; j < scores->keys; j++) {
        double value = scores->value[j] + 0.0, error = scores->error[j] + stored * fabs(value);
        reference_put(reference, OUT_SCORES, first + j,
                      within(value, is_unknown ? UNKNOWN : error));
    }
}

static void scale_scores(const Block *block, const Scores *scores) {
    const Model *model = &block->reference->model;
    double rounding = 4 * model->unit + 2 * model->declared.intermediates;
    for (int64_t j = 0; j < scores->keys; j++) {
        Estimate product = block_product(block, &block->products, scores->row * scores->keys + j);
        double score = product.value * block->scale;
        double size = greater(fabs(score), fabs(product.value));
        bool is_unknown = product.below < 0 || (size > model->largest && is_finite(size));
        double error =
            is_finite(score) ? product.below * fabs(block->scale) + rounding * fabs(score) : 0;
        scores->value[j] = score;
        scores->error[j] = is_unknown ? UNKNOWN : error;
    }
}

static void cap_scores(const Block *block, const Scores *scores) {
    const Model *model = &block->reference->model;
    double cap = block->softcap, stage = model->declared.intermediates;
    for (int64_t j = 0; j < scores->keys; j++) {
        double t = tanh(scores->value[j] / cap), slope = 1 - t * t, shift = scores->error[j] / cap;
        double error = shift * lesser(slope + shift, 1) + (12 * model->unit + 3 * stage) * fabs(t) +
                       16 * model->unit;
        scores->value[j] = cap * t;
        scores->error[j] = shift < 0 ? UNKNOWN : cap * error;
        if (block->slopes) {
            block->slopes[scores->row * scores->keys + j] = slope;
            block->slope_errors[scores->row * scores->keys + j] =
                error * (2 * fabs(t) + error) + 2 * (model->unit + stage);
        }
    }
}

// Keys from here on are masked, whatever the mask holds.
static int64_t horizon(const Block *block, int64_t row) {
    const Reference *reference = block->reference;
    int64_t end = block->keys;
    if (reference->in[IN_NONPAD]) {
        double count = tensor_get(reference->in[IN_NONPAD], block->sample);
        end = (int64_t)lesser(greater(count, 0), (double)end);
    }
    if (attrs_int(reference->attrs, "is_causal")) {
        bool is_top_left = attrs_text_is(reference->attrs, "causal_align", "top_left");
        int64_t lead = is_top_left ? block->past[0].tokens : end - block->q.tokens;
        end = MIN(end, block->first_query + row + lead + 1);
    }
    return MIN(end, block->mask_keys);
}

static void mask_scores(const Block *block, const Scores *scores) {
    const Model *model = &block->reference->model;
    const Tensor *mask = block->mask.tensor;
    int64_t end = horizon(block, scores->row);
    double rounding = 3 * model->unit + model->declared.intermediates;
    if (mask)
        broadcast_load(&block->mask, block_row(block, scores->row) * block->mask_keys,
                       block->mask_keys, block->mask_row);
    for (int64_t j = 0; j < scores->keys; j++) {
        double added = mask && j < block->mask_keys ? block->mask_row[j] : 0;
        if (mask && mask->dtype == OPSPEC_BOOL)
            added = added ? 0 : -INFINITY;
        double score = scores->value[j] + (j < end || !(added < INFINITY) ? added : -INFINITY);
        bool is_masked = j >= end || added == -INFINITY;
        // Kernels mask by adding or by choosing, which differ on NaN and infinity.
        if (is_masked && score != -INFINITY)
            scores->error[j] = UNKNOWN;
        else if (is_finite(score))
            scores->error[j] += rounding * (fabs(score) + (added ? fabs(scores->value[j]) : 0));
        scores->value[j] = is_masked ? -INFINITY : score;
        scores->about->is_unknown |= scores->error[j] < 0;
        scores->about->seen += !is_masked;
    }
}

// Leaves exp(score - peak) as the values, and as the errors how much more each may be. Gives the
// sum of the errors.
static double exponentiate(const Model *model, const Scores *scores, double peak, Sum *total) {
    double gains = 0;
    for (int64_t j = 0; j < scores->keys; j++) {
        double z = scores->value[j] - peak, weight = -0.0, gain = 0;
        if (scores->value[j] != -INFINITY) {
            double error = scores->error[j] + exp_error(z, model->unit) +
                           model->declared.intermediates * (1 + fabs(z));
            weight = exp(z);
            gain = error < 1 ? weight * error * (1 + error) : exp(z + error) - weight;
        }
        scores->value[j] = weight;
        scores->error[j] = gain;
        sum_add_sized(total, weight, weight);
        gains += gain;
    }
    return gains;
}

static void normalise(const Block *block, const Scores *scores) {
    const Reference *reference = block->reference;
    const Model *model = &reference->model;
    double peak = -INFINITY;
    for (int64_t j = 0; j < scores->keys; j++)
        peak = greater(scores->value[j], peak);
    Sum total = {0};
    double inherited = exponentiate(model, scores, peak, &total) / total.value;
    Sum seen = total;
    seen.count = scores->about->seen;
    double adding =
        lesser(sum_rounding_of_sizes(model, &total, scores->value, reference->is_random),
               sum_rounding(model, &seen, 0)) /
        total.value;

    // Kernels that split the keys, and all gradients, weigh by exp(part - lse) with a stored lse.
    double log_total = log(total.value), lse = peak + log_total;
    double shared =
        adding + model->unit * (4 * fabs(peak) + 4 * log_total + 8) + model->declared.intermediates;
    bool is_vague = inherited > 0.5;
    double room = 1 / (1 - inherited), negligible = 2 * model->sum_unit;
    // Going forward, an error in one score moves the denominator with it.
    double cancelled = reference->problem->backward ? 0 : 2;
    for (int64_t j = 0; j < scores->keys; j++) {
        double weight = scores->value[j];
        if (signbit(weight) && weight == 0)
            continue;
        double p = weight / total.value, gain = scores->error[j] / total.value;
        double error = (gain * (1 - cancelled * p) + p * inherited) * room + p * shared +
                       (p < negligible ? p : 0) + blend_underflow(model, p, 1) + model->flush;
        scores->value[j] = p;
        scores->error[j] = is_vague ? 1 : error;
    }
    QueryRow *about = scores->about;
    about->is_unknown |= about->seen == 0 || fabs(peak) > model->largest / 2 ||
                         (is_vague && reference->problem->backward);
    double lse_error = inherited * room + shared + 128 * model->unit + model->narrow;
    about->lse =
        within(about->seen ? lse : -INFINITY, about->is_unknown || is_vague ? UNKNOWN : lse_error);
}

void block_weigh(Block *block) {
    product_clear(&block->products, block->rows);
    product_add(block->reference, &block->products, block->queries,
                matrix_transposed(block->cache[0]));
    for (int64_t row = 0; row < block->rows; row++) {
        Scores scores = {row, block->keys, block->weights + row * block->keys,
                         block->weight_errors + row * block->keys, &block->about[row]};
        *scores.about = (QueryRow){.seen = 0};
        scale_scores(block, &scores);
        offer(block, &scores, SCORES_PLAIN);
        if (block->softcap > 0)
            cap_scores(block, &scores);
        offer(block, &scores, SCORES_CAPPED);
        mask_scores(block, &scores);
        offer(block, &scores, SCORES_MASKED);
        normalise(block, &scores);
        offer(block, &scores, SCORES_NORMALISED);
    }
}
