// Vectorised loops over arrays of f64. The sums have one order of adding on every processor.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For the few loops that a compiler does not vectorise by itself. It may lie at any element.
enum { LANES = 4 };
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

double array_sum(const double *x, int64_t count);
double array_dot(const double *x, const double *y, int64_t count);

// The sum of the values that are less than `limit`.
double array_sum_below(const double *x, int64_t count, double limit);

// The largest value that is not NaN; -infinity if there is none.
double array_peak(const double *x, int64_t count);

// The sums of x^2 and of x^4 over the finite values.
typedef struct Powers {
    double second, fourth;
} Powers;

Powers array_powers(const double *x, int64_t count);

// y = exp(x - shift), where x - shift is at most 0. Unless `is_for_f64`, a result may be a few ulps
// off, or be 0 in place of a number below 1e-300: no narrower arithmetic can tell.
void array_exp(const double *x, double shift, int64_t count, bool is_for_f64, double *y);

// Row i of `from`, which has `rows` by `columns`, becomes column i of `to`.
void array_transpose(double *restrict to, int64_t to_stride, const double *from,
                     int64_t from_stride, int64_t rows, int64_t columns);
