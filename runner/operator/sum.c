#include "operator/sum.h"

void sum_merge(Sum *sum, const Sum *part, double factor) {
    Estimate scaled = estimate_scale((Estimate){part->value, part->below, part->above}, factor);
    sum->value += scaled.value;
    sum->magnitude += part->magnitude * fabs(factor);
    sum->squares += part->squares * factor * factor;
    sum->below += scaled.below;
    sum->above += scaled.above;
    sum->count += part->count;
    if (part->below < 0)
        sum_set_unknown(sum);
}

// No partial sum, in any order, is further from zero than all the terms of one sign together.
static double largest_partial(const Sum *sum) {
    return is_finite(sum->value) ? sum->magnitude / 2 + fabs(sum->value) / 2 : sum->magnitude;
}

double sum_rounding(const Model *model, const Sum *sum, int traits) {
    if (sum->magnitude < model->exact_sums)
        return 0;
    double count = (double)sum->count, unit = model->sum_unit;
    double partial = unit * largest_partial(sum);
    double adding = (count * partial + unit * sum->magnitude) * (traits & SUM_CHOPPED ? 2 : 1);

    // Each of two operands may be truncated to its declared type. Truncating is biased, and the
    // bias adds up to a share of the result.
    double per_term = 4 * model->declared.operands + model->declared.intermediates;
    double terms = sum->magnitude;
    if (traits & SUM_RANDOM) {
        double norm = sqrt(sum->squares);
        adding = lesser(8 * (sqrt(count) * partial + unit * norm), adding);
        terms = lesser(fabs(sum->value) + 4 * norm, terms);
    }
    return adding + per_term * terms + count * model->sum_underflow;
}

double sum_rounding_of_sizes(const Model *model, const Sum *sum, const double *terms,
                             bool is_random) {
    double worst = sum_rounding(model, sum, 0);
    if (!is_random)
        return worst;
    // Terms too small to change a partial sum are all lost, which is no random error.
    double absorbed = 0, negligible = 2 * model->sum_unit * sum->value;
    for (int64_t i = 0; i < sum->count; i++)
        absorbed += terms[i] < negligible ? terms[i] : 0;
    return lesser(sum_rounding(model, sum, SUM_RANDOM) + absorbed, worst);
}

// Terms of one sign overflow in every order or in none, as the rounded result does. But a huge sum
// can hide a term of the other sign that overflows by itself.
static bool order_decides_overflow(const Model *model, const Sum *sum, double bound) {
    if (largest_partial(sum) + bound < model->sum_largest)
        return false;
    if (isnan(sum->value) && is_finite(sum->magnitude))
        return false; // it comes from terms that are not finite, and survives every order
    bool has_one_sign =
        fabs(sum->value) == sum->magnitude && sum->magnitude * 0x1p-50 < model->sum_largest;
    return !has_one_sign || model->sum_largest < model->largest;
}

Estimate sum_estimate(Reference *reference, const Sum *sum, int more_traits) {
    const Model *model = &reference->model;
    reference->longest_sum = MAX(reference->longest_sum, sum->count);
    double bound = sum_rounding(model, sum, more_traits | (reference->is_random ? SUM_RANDOM : 0));
    if (sum->below < 0 || order_decides_overflow(model, sum, bound))
        return within(sum->value, UNKNOWN);
    return (Estimate){sum->value, sum->below + bound, sum->above + bound};
}

void sums_emit(Reference *reference, int output, int64_t first, int64_t count, const Sum *sums) {
    for (int64_t i = 0; i < count; i++)
        reference_put(reference, output, first + i, sum_estimate(reference, &sums[i], 0));
}
