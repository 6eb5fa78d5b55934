#include "ops/scan/errors.h"

#include "base/shuffle.h"

enum { LONGEST_CHUNK = 256 };

Errors errors_for(const Reference *reference, int64_t scan, Dtype stored) {
    const Precision *declared = &reference->model.declared;
    const Dtype narrow = OPSPEC_F16 | OPSPEC_BF16, stage = precision_stage_type(declared);
    return (Errors){reference->problem->run, scramble(reference->problem->run_key + (uint64_t)scan),
                    &reference->model, (stage ? stage : stored) & narrow,
                    precision_stage_type(&(Precision){.intermediates = declared->accumulate}) &
                        narrow};
}

static uint64_t next_key(Errors *errors) {
    return errors->key = scramble(errors->key + 1);
}

static inline double noise_of(uint64_t key, double value) {
    return noise_factor(key ^ double_bits(fabs(value)) >> 32);
}

VECTORIZED static void move_values(Errors *errors, double relative, double *values, int64_t count) {
    const uint64_t key = next_key(errors);
    const double largest = errors->model->largest;
    const double flushed = errors->run % 2 ? errors->model->flush : 0;
    for (int64_t i = 0; i < count; i++) {
        double moved = values[i] * (1 + relative * noise_of(key, values[i]));
        values[i] = fabs(moved) > largest ? moved * INFINITY : fabs(moved) < flushed ? 0 : moved;
    }
}

void errors_round(Errors *errors, double roundings, double *values, int64_t count) {
    if (errors->run)
        move_values(errors, roundings * errors->model->unit, values, count);
}

VECTORIZED static void store_values(Storing type, double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        values[i] = storing_apply(type, values[i]);
}

void errors_store(Errors *errors, double roundings, double *values, int64_t count) {
    const Model *model = errors->model;
    if (!errors->run)
        return;
    if (errors->stored)
        store_values(storing_for(errors->stored, errors->run, next_key(errors)), values, count);
    move_values(errors, roundings * model->unit + 2 * model->declared.operands, values, count);
}

Storing errors_keeping(Errors *errors) {
    return storing_for(errors->kept, errors->run, next_key(errors));
}

// A step that is meant to clear the state must not hide all that follows it.
static double counted_size(double step) {
    return lesser(finite_magnitude(step), 1e4);
}

void running_sizes(const double *steps, int64_t count, double *sizes) {
    double size = 0;
    for (int64_t i = 0; i < count; i++) {
        size += counted_size(steps[i]);
        size -= i >= LONGEST_CHUNK ? counted_size(steps[i - LONGEST_CHUNK]) : 0;
        sizes[i] = size;
    }
}

// A fast exp() may lean one way, which adds up over the steps that a state lasts.
VECTORIZED void errors_in_exponents(Errors *errors, double rate, const double *sizes,
                                    double *exponents, int64_t count) {
    const uint64_t key = next_key(errors);
    const double unit = errors->model->unit, lean = noise_factor(next_key(errors));
    const double weight = finite_magnitude(rate);
    for (int64_t i = 0, end = errors->run ? count : 0; i < end; i++)
        exponents[i] += unit * (lean + (3 + 2 * weight * sizes[i]) * noise_of(key, exponents[i]));
}
