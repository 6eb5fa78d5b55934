// The five norms are one computation over different rows: y = (x - mean) * rstd * scale + bias.
#pragma once

#include "operator/gradient.h"
#include "operator/rows.h"

enum { NORM_X, NORM_SCALE, NORM_BIAS, NORM_MEAN, NORM_VAR };

typedef struct Norm {
    RowGrid grid;
    int64_t length;  // of a row
    bool is_centred; // else the mean is taken as 0
    bool is_given;   // the statistics are inputs
    bool is_running; // the summaries are running statistics, not those of the row
    double epsilon;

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

// It uses the row's values as scratch. `stored` is the roundoff of a type that the mean and rstd
// may have passed through.
Statistics norm_statistics(Reference *reference, const Norm *norm, const Row *row, double stored);

void norm_expose(const Problem *problem, int slot, uint64_t key);
RowKinds norm_row_kinds(const Problem *problem);
extern const FurtherRun norm_runs[];
void norm_forward(Reference *reference);
void norm_backward(Reference *reference);
double norm_scratch(const Problem *problem, int threads);
