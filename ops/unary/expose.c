#include "ops/unary/expose.h"

#include "operator/reference.h"
#include "operator/rework.h"

// `context` is the largest magnitude.
static double stretch(double x, uint64_t dice, const void *context) {
    static const double factors[] = {1, 1, 1, 1, 4, 4, 0x1p-7, 96};
    double reach = *(const double *)context;
    x *= factors[dice_roll(&dice, LENGTH(factors))];
    return fabs(x) > reach ? fmod(x, reach) : x;
}

static void stretch_reals(Tensor *x, uint64_t key, double reach) {
    if (!dtype_is_whole(x->dtype))
        rework(x, key, stretch, &reach);
}

void expose_tails(const Problem *problem, int slot, uint64_t key) {
    stretch_reals(problem->in[slot], key, INFINITY);
}

void expose_decades(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    stretch_reals(x, key, 0.6 * ilogb(fmin(dtype_info(x->dtype)->highest, FLT_MAX)));
}

// `context` is the tensor.
static double away_from_zero(double x, uint64_t dice, const void *context) {
    if (dtype_is_whole(((const Tensor *)context)->dtype))
        return x == 0 ? 1 : x;
    int kind = dice_roll(&dice, 8);
    double size = kind == 0 ? 1 + x / 64 : fabs(x) + 0x1p-3;
    size = kind < 6 ? size : ldexp(size, dice_roll(&dice, 9) - 3);
    return copysign(fmax(size, dtype_spacing(((const Tensor *)context)->dtype, 0)), x);
}

static double above_zero(double x, uint64_t dice, const void *context) {
    return fabs(away_from_zero(x, dice, context));
}

void expose_positive(const Problem *problem, int slot, uint64_t key) {
    rework(problem->in[slot], key, above_zero, problem->in[slot]);
}

void expose_nonzero(const Problem *problem, int slot, uint64_t key) {
    rework(problem->in[slot], key, away_from_zero, problem->in[slot]);
}

// The odd number past 2^23 is one that adding 0.5 would change, and 2^40 fits no 32-bit integer.
static double near_halves(double x, uint64_t dice, const void *context) {
    Dtype dtype = ((const Tensor *)context)->dtype;
    double half = rint(8 * x) / 2;
    switch (dice_roll(&dice, 8)) {
    case 0:
    case 1:
        return half;
    case 2:
        return half == 0 ? x : half - copysign(dtype_spacing(dtype, 0.99 * half), half);
    case 3:
        return dice_roll(&dice, 2) ? copysign(1 / dtype_roundoff(dtype) / 2 + 1, x) : x * 0x1p40;
    default:
        return 4 * x;
    }
}

void expose_halves(const Problem *problem, int slot, uint64_t key) {
    if (!dtype_is_whole(problem->in[slot]->dtype))
        rework(problem->in[slot], key, near_halves, problem->in[slot]);
}

static double often_small_and_whole(double x, uint64_t dice, const void *context) {
    (void)context;
    return dice_roll(&dice, 2) ? x : dice_roll(&dice, 3);
}

void expose_ties(const Problem *problem, int slot, uint64_t key) {
    rework(problem->in[slot], key, often_small_and_whole, NULL);
    problem->in[slot]->is_random = false;
}

void expose_quotient(const Problem *problem, int slot, uint64_t key) {
    if (slot == 1)
        expose_nonzero(problem, slot, key);
}

// `context` is the problem. Powers of integers stay within 8 bits.
static double as_exponent(double x, uint64_t dice, const void *context) {
    Tensor *const *in = ((const Problem *)context)->in;
    if (dtype_is_whole(in[0]->dtype) || dtype_is_whole(in[1]->dtype))
        return dice_roll(&dice, 4);
    return dice_roll(&dice, 4) ? x / 2 : rint(2 * x) / 2;
}

static double as_whole_base(double x, uint64_t dice, const void *context) {
    (void)dice, (void)context;
    return fmod(x, 6);
}

void expose_power(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    if (slot == 1)
        rework(tensor, key, as_exponent, problem);
    else
        rework(tensor, key, dtype_is_whole(tensor->dtype) ? as_whole_base : above_zero, tensor);
}
