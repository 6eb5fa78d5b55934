// The five norms are one computation over different rows: y = (x - mean) * rstd * scale + bias.
#pragma once

#include "operator/gradient.h"
#include "operator/rows.h"
#include "tensor/bits.h"

enum { NORM_X, NORM_SCALE, NORM_BIAS, NORM_MEAN, NORM_VAR };

typedef struct Norm {
    RowGrid grid;
    int64_t length;  // of a row
    bool is_centred; // else the mean is taken as 0
    bool is_given;   // the statistics are inputs
    bool is_running; // the summaries are running statistics, not those of the row
    double epsilon;

    // The roundoff, or 0, and the smallest normal number of a type that the normalised value may be
    // cast to before the scale.
    double cast_unit, cast_smallest;

    // They count scalars row by row. The bias may have no tensor.
    Broadcast scale, bias;
} Norm;

// What a correct kernel may find for one row.
typedef struct Statistics {
    double mean, mean_error;
    double variance, variance_error;
    double rstd, rstd_error; // the latter is relative
    bool is_unknown;         // correct kernels differ on the whole row
    bool has_infinity;
} Statistics;

Norm norm_of(const Problem *problem);

// As dtype_round() but for overflow, in a form that a loop can vectorise.
static inline double norm_cast(const Norm *norm, double value) {
    double size = greater(fabs(value), norm->cast_smallest);
    double power = double_from_bits(double_bits(size) & double_bits(INFINITY));
    double shift = 0x3p52 * norm->cast_unit * power;
    return value + shift - shift;
}

// What the cast adds, upward, to the error of a value that is within `error` already. The f32
// arithmetic after it has a margin of its own, since a product of two narrow numbers is often a
// tie.
static inline double norm_cast_rise(const Norm *norm, double value, double error) {
    double rise = norm_cast(norm, value + error) + 0x1p-22 * fabs(value) - (value + error);
    return (rise > 0) & is_finite(rise) ? rise : 0;
}

// The same to either side, and 0 where there is no cast.
static inline double norm_cast_error(const Norm *norm, double value, double error) {
    if (norm->cast_unit == 0)
        return 0;
    return greater(norm_cast_rise(norm, value, error), norm_cast_rise(norm, -value, error));
}

// It uses the row's values as scratch. `stored` is the roundoff of a type that the mean and rstd
// may have passed through.
Statistics norm_statistics(Reference *reference, const Norm *norm, const Row *row, double stored);

void norm_expose(const Problem *problem, int slot, uint64_t key);
RowKinds norm_row_kinds(const Problem *problem);
extern const FurtherRun norm_runs[];
void norm_forward(Reference *reference);
void norm_backward(Reference *reference);
double norm_scratch(const Problem *problem, int threads);
