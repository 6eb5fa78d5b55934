// The rounding errors that a Python baseline gets after its steps, each kind in one pass over the
// values. opspec_host/measure/noise.py calls these, and docs/formulas.md has the method.
#include <math.h>
#include <opspec/kernel.h>

#include "base/macros.h"
#include "tensor/bits.h"
#include "tensor/dtype.h"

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

// In 32 bits, which vectors can multiply.
static inline uint32_t mixed(uint64_t wide) {
    uint32_t bits = (uint32_t)(wide ^ wide >> 32);
    bits = (bits ^ bits >> 16) * 0x21F0AAAD;
    bits = (bits ^ bits >> 15) * 0x735A2D97;
    return bits ^ bits >> 15;
}

// From 0.75 to 1.25 with either sign, so that two errors of one size seldom cancel.
static inline double error_factor(uint32_t bits) {
    double spread = (int32_t)bits * 0x1p-32;
    return spread + copysign(0.75, spread);
}

static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline bool is_whole(double size) {
    return size + 0x1p52 - 0x1p52 == size;
}

// A third of the error is common to a row, as that of a mean or a sum is.
VECTORIZED static void add_to_row(Arithmetic is, uint64_t key, double common, double *values,
                                  const double *sizes, int64_t count) {
    const bool is_factor = is.traits & COMMON_IS_FACTOR, by_value = is.traits & EQUALS_STAY_EQUAL;
    const double flush = is_factor ? is.flush : 0, below_zero = is_factor ? -common : common;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i], own = fabs(value), size = fabs(sizes[i]);
        double part = (is.slope * own + is.scale) * is.unit;
        double bound = (is.relative * own + is.absolute) * is.unit + (part > 0 ? part * size : 0);
        double factor = error_factor(mixed(key + (by_value ? double_bits(value) : (uint64_t)i))) +
                        (value < 0 ? below_zero : common);
        bool is_exact = (own < is.whole) & is_whole(2 * own);
        double moved = (own < INFINITY) & !is_exact ? value + factor * bound : value;
        moved = fabs(moved) < flush ? 0 : moved;
        values[i] = fabs(moved) > is.largest ? moved * INFINITY : moved;
    }
}

void opspec_noise_add(const Arithmetic *arithmetic, uint64_t key, double *values,
                      const double *sizes, int64_t count, int64_t row) {
    row = arithmetic->traits & EQUALS_STAY_EQUAL ? count : row;
    for (int64_t first = 0; first < count; first += row) {
        double common = mixed(~key + (uint64_t)first) & 1 ? 1.0 / 3 : -1.0 / 3;
        add_to_row(*arithmetic, key + (uint64_t)first, common, values + first,
                   (sizes ? sizes : values) + first, row);
    }
}

// As in operator/sum.c, for a step of a formula.
static inline double sum_bound(Adding is, double value, double size, double count) {
    double total = fabs(value) * is.divisor, given = fabs(size) * is.divisor;
    bool is_random = is.traits & SUM_RANDOM;
    double norm = sqrt(given), root = sqrt(count), magnitude = is_random ? root * norm : given;
    double partial = magnitude / 2 + total / 2, adding = count * partial + magnitude;

    double step = 2 * is.unit * total * count;
    double bias = count * total * (given * count - total * total < step * step ? 0.5 : 0.0625);
    double typical = (3 + 1.5 * root) * (norm + total) + bias;
    adding = is_random ? lesser(typical, adding) : adding;
    double terms = is_random ? lesser(total + 4 * norm, magnitude) : magnitude;

    double bound = is.unit * adding * (is.traits & SUM_CHOPPED ? 2 : 1) + is.per_term * terms +
                   count * is.underflow;
    bool is_count = ((is.traits & SUM_COUNTS) != 0) & (given == total) & is_whole(total) &
                    (total * is.unit < 0.25);
    bound = is_count ? 0 : bound / is.divisor;
    return (is_random ? lesser(partial, total + 4 * norm) : partial) > is.largest ? INFINITY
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

typedef struct Narrow {
    double roundoff, underflow, smallest, largest;
    uint64_t lost_bits;
} Narrow;

static Narrow narrow_of(const char *name) {
    Dtype dtype = dtype_parse(name);
    const DtypeInfo *info = dtype_info(dtype);
    return (Narrow){dtype_roundoff(dtype), dtype_spacing(dtype, 0) / 2,
                    ldexp(1, info->min_exponent), info->highest * (1 + dtype_roundoff(dtype)),
                    ((uint64_t)1 << (53 - info->precision)) - 1};
}

// The nearest value of the type if its range had no end, and its values lay `shift` bits lower.
static inline double nearest(Narrow type, double size, uint64_t shift) {
    uint64_t bits = double_bits(size < type.smallest ? size + type.smallest : size);
    double near = double_from_bits(((bits + shift + type.lost_bits / 2) & ~type.lost_bits) - shift);
    return size < type.smallest ? near - type.smallest : near;
}

VECTORIZED static bool all_fit(Narrow type, const double *values, int64_t count) {
    int64_t others = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(values[i]);
        others += (size < INFINITY) & ((nearest(type, size, 0) != size) | (size > type.largest));
    }
    return !others;
}

bool opspec_noise_fits(const char *dtype, const double *values, int64_t count) {
    enum { BATCH = 512 };
    Narrow type = narrow_of(dtype);
    for (int64_t first = 0; first < count; first += BATCH)
        if (!all_fit(type, values + first, MIN(BATCH, count - first)))
            return false;
    return true;
}

// The error depends on the magnitude alone, since equal values round alike. A value that only the
// errors of f32 keep from fitting, as after a product with 1, loses nothing more.
//
// Real rounding also makes near values equal, which errors at random never do. So the first run
// rounds as an unfused kernel would, and every fourth after it to steps that lie elsewhere.
VECTORIZED static void store(Narrow type, int64_t run, uint64_t key, const double *values,
                             double *stored, int64_t count) {
    const uint64_t shift = run == 1 ? 0 : key & type.lost_bits;
    const double lowest_step = run % 4 == 1 ? 0 : INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i], size = fabs(value);
        bool moves = (size < INFINITY) & (fabs(nearest(type, size, 0) - size) > 0x1p-21 * size);
        double error = type.roundoff * size + lesser(type.underflow, size);
        double at_random = size + error * error_factor(mixed(key ^ double_bits(size) >> 36));
        double moved = size >= lowest_step ? nearest(type, size, shift) : at_random;
        moved = !moves ? size : moved > 0 ? moved : 0;
        stored[i] = copysign(moved > type.largest ? INFINITY : moved, value);
    }
}

void opspec_noise_store(const char *dtype, int64_t run, uint64_t key, const double *values,
                        double *stored, int64_t count) {
    store(narrow_of(dtype), run, key, values, stored, count);
}

double opspec_noise_round(const char *dtype, double value) {
    return dtype_round(dtype_parse(dtype), value);
}
