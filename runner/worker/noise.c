// The rounding errors that a Python baseline gets after its steps, each kind in one pass over the
// values. opspec_host/measure/noise.py calls these, and docs/formulas.md has the method.
#include <math.h>
#include <opspec/kernel.h>

#include "base/macros.h"
#include "tensor/noise.h"

enum {
    COMMON_IS_FACTOR = 1, // else an offset
    EQUALS_STAY_EQUAL = 2,
};

// A kernel's arithmetic in one run, and how a step's error depends on its result and on a size.
typedef struct Arithmetic {
    int64_t traits;
    double unit, flush, largest;
    double relative, absolute, slope, scale; // in units
    double whole;                            // whole numbers and halves below this are exact
} Arithmetic;

enum { SUM_RANDOM = 1, SUM_CHOPPED = 2, SUM_COUNTS = 4 };

typedef struct Adding {
    int64_t traits;
    double unit, underflow, largest;
    double per_term; // the relative error of each term
    double divisor;  // the values and their sizes have been divided by this
} Adding;

OPSPEC_EXPORT void opspec_noise_add(const Arithmetic *arithmetic, uint64_t key, double *values,
                                    const double *sizes, int64_t count, int64_t row);

// Turns `sizes` into bounds. They come as the sums of the terms' squares if the terms are random,
// and else of their magnitudes. `counts` holds each sum's number of terms, or is NULL.
OPSPEC_EXPORT void opspec_noise_bound_sums(const Adding *adding, const double *values,
                                           double *sizes, const double *counts, double terms,
                                           int64_t count);

OPSPEC_EXPORT bool opspec_noise_fits(const char *dtype, const double *values, int64_t count);

// `stored` may be `values`.
OPSPEC_EXPORT void opspec_noise_store(const char *dtype, int64_t run, uint64_t key,
                                      const double *values, double *stored, int64_t count);

OPSPEC_EXPORT double opspec_noise_round(const char *dtype, double value);

static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline bool is_whole(double size) {
    return size + 0x1p52 - 0x1p52 == size;
}

// A third of the error is common to a row, as that of a mean or a sum step.
VECTORIZED static void add_to_row(Arithmetic step, uint64_t key, double common, double *values,
                                  const double *sizes, int64_t count) {
    const bool is_factor = step.traits & COMMON_IS_FACTOR,
               by_value = step.traits & EQUALS_STAY_EQUAL;
    const double flush = is_factor ? step.flush : 0, below_zero = is_factor ? -common : common;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i], own = fabs(value), size = fabs(sizes[i]);
        double part = (step.slope * own + step.scale) * step.unit;
        double bound =
            (step.relative * own + step.absolute) * step.unit + (part > 0 ? part * size : 0);
        double factor = noise_factor(key + (by_value ? double_bits(value) ^ double_bits(value) >> 32
                                                     : (uint64_t)i)) +
                        (value < 0 ? below_zero : common);
        bool is_exact = (own < step.whole) & is_whole(2 * own);
        double moved = (own < INFINITY) & !is_exact ? value + factor * bound : value;
        moved = fabs(moved) < flush ? 0 : moved;
        values[i] = fabs(moved) > step.largest ? moved * INFINITY : moved;
    }
}

void opspec_noise_add(const Arithmetic *arithmetic, uint64_t key, double *values,
                      const double *sizes, int64_t count, int64_t row) {
    row = arithmetic->traits & EQUALS_STAY_EQUAL ? count : row;
    for (int64_t first = 0; first < count; first += row) {
        double common = noise_hash(~key + (uint64_t)first) & 1 ? 1.0 / 3 : -1.0 / 3;
        add_to_row(*arithmetic, key + (uint64_t)first, common, values + first,
                   (sizes ? sizes : values) + first, row);
    }
}

// As in operator/sum.c, for a step of a formula.
static inline double sum_bound(Adding step, double value, double size, double count) {
    double total = fabs(value) * step.divisor, given = fabs(size) * step.divisor;
    bool is_random = step.traits & SUM_RANDOM;
    double norm = sqrt(given), root = sqrt(count), magnitude = is_random ? root * norm : given;
    double partial = magnitude / 2 + total / 2, adding = count * partial + magnitude;

    double typical = typical_adding(step.unit, count, total, given) / step.unit;
    adding = is_random ? lesser(typical, adding) : adding;
    double terms = is_random ? lesser(total + 4 * norm, magnitude) : magnitude;

    double bound = step.unit * adding * (step.traits & SUM_CHOPPED ? 2 : 1) +
                   step.per_term * terms + count * step.underflow;
    // A count is exact. Its mean is not, if that is a running one, as in Welford's method.
    bool is_count = ((step.traits & SUM_COUNTS) != 0) & (step.divisor == 1) & (given == total) &
                    is_whole(total) & (total * step.unit < 0.25);
    bound = is_count ? 0 : bound / step.divisor;
    return (is_random ? lesser(partial, total + 4 * norm) : partial) > step.largest ? INFINITY
                                                                                    : bound;
}

VECTORIZED static void bound_sums(Adding adding, const double *values, double *restrict sizes,
                                  double terms, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sizes[i] = sum_bound(adding, values[i], sizes[i], terms);
}

void opspec_noise_bound_sums(const Adding *adding, const double *values, double *sizes,
                             const double *counts, double terms, int64_t count) {
    if (!counts)
        bound_sums(*adding, values, sizes, terms, count);
    for (int64_t i = 0; counts && i < count; i++)
        sizes[i] = counts[i] > 1 ? sum_bound(*adding, values[i], sizes[i], counts[i]) : 0;
}

VECTORIZED static bool all_fit(Storing type, const double *values, int64_t count) {
    int64_t others = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(values[i]);
        others +=
            (size < INFINITY) & ((storing_nearest(type, size, 0) != size) | (size > type.largest));
    }
    return !others;
}

bool opspec_noise_fits(const char *dtype, const double *values, int64_t count) {
    enum { BATCH = 512 };
    Storing type = storing_for(dtype_parse(dtype), 1, 0);
    for (int64_t first = 0; first < count; first += BATCH)
        if (!all_fit(type, values + first, MIN(BATCH, count - first)))
            return false;
    return true;
}

VECTORIZED static void store(Storing type, const double *values, double *stored, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        stored[i] = storing_apply(type, values[i]);
}

void opspec_noise_store(const char *dtype, int64_t run, uint64_t key, const double *values,
                        double *stored, int64_t count) {
    store(storing_for(dtype_parse(dtype), run, key), values, stored, count);
}

double opspec_noise_round(const char *dtype, double value) {
    return dtype_round(dtype_parse(dtype), value);
}
