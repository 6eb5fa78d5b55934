// A lean: errors that are each allowed, but point one way over many elements. Rounding does not.
#pragma once

#include "tensor/tensor.h"

// Sums of errors, each as a share of its allowance and half a step of the type. Starts as {0}.
typedef struct Lean {
    int64_t count;
    double away, up; // from zero; and toward plus infinity
    double squares;
} Lean;

// Whether a tile that starts here is among the few of a large tensor that are looked at.
bool lean_samples(const Tensor *tensor, int64_t first);

// Adds the differences of `actual` from `expected`, which are first rounded to `dtype`.
void lean_add(Lean *lean, Dtype dtype, const double *expected, const double *actual,
              const double *allowed, int64_t count);
void lean_join(Lean *lean, const Lean *later);

// The greater of the two mean errors, with its sign.
double lean_mean(const Lean *lean);

// That, over what chance explains and `limit`: above 1, the errors lean.
double lean_multiple(const Lean *lean, double limit);
