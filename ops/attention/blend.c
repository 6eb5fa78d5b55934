// Softmax weights are far from even, so unlike product.h this takes no estimates from norms.
#include "ops/attention/block.h"

Blend blend_new(Reference *reference, int64_t most_rows, int64_t columns) {
    int64_t size = most_rows * columns;
    double *memory = REFERENCE_SCRATCH(reference, double, 4 * size);
    Blend blend = {columns, 0, memory, memory + size, memory + 2 * size, memory + 3 * size};
    if (model_is_coarse(&reference->model) && reference->is_random) {
        blend.lean = REFERENCE_SCRATCH(reference, double, size);
        blend.scatter = REFERENCE_SCRATCH(reference, double, size);
    }
    return blend;
}

void blend_clear(Blend *blend, int64_t rows) {
    double *arrays[] = {blend->value, blend->magnitude, blend->squares,
                        blend->error, blend->lean,      blend->scatter};
    for (size_t i = 0; i < LENGTH(arrays) && arrays[i]; i++)
        memset(arrays[i], 0, (size_t)(rows * blend->columns) * sizeof(double));
    blend->count = 0;
}

// Otherwise the squares count for so little that the magnitude can stand in for them.
static bool rounds_factors(const Model *model) {
    return product_traits(model) & SUM_CHOPPED || model_is_coarse(model);
}

void blend_add(Reference *reference, Blend *blend, Matrix weights, const double *errors, Matrix x) {
    Matrix error = weights;
    error.data = errors;
    blend->count += weights.columns;
    gemm_add(reference, weights, x, blend->value);
    if (blend->lean)
        gemm_add(reference, error, x, blend->lean);
    weights.as_magnitudes = x.as_magnitudes = true;
    gemm_add(reference, weights, x, blend->magnitude);
    gemm_add(reference, error, x, blend->error);
    weights.as_squares = x.as_squares = true;
    if (rounds_factors(&reference->model) && reference->is_random)
        gemm_add(reference, weights, x, blend->squares);
    error.as_magnitudes = error.as_squares = true;
    if (blend->scatter)
        gemm_add(reference, error, x, blend->scatter);
}

Estimate blend_estimate(Reference *reference, const Blend *blend, int64_t index, double roundings) {
    const Model *model = &reference->model;
    double magnitude = blend->magnitude[index];
    Sum sum = {blend->value[index], magnitude, magnitude * magnitude, .count = blend->count};
    if (rounds_factors(model) && reference->is_random)
        sum.squares = blend->squares[index];
    // Equal weights round the same way, which scales the result.
    double terms = roundings * lesser(4 * sqrt(sum.squares), magnitude);
    double error = blend->error[index];
    if (blend->lean && is_finite(error))
        error = lesser(fabs(blend->lean[index]) + BLEND_NORMS * sqrt(blend->scatter[index]), error);
    sum.below = sum.above = error + model->narrow * terms +
                            (model->narrow + 4 * model->unit) * finite_magnitude(sum.value);
    return sum_estimate(reference, &sum, product_traits(model));
}
