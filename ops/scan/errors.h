// Rounding errors for one run of a scan. In the exact run, nothing here changes a value.
// An error depends on its value's magnitude, since equal values round alike.
#pragma once

#include "operator/reference.h"
#include "tensor/noise.h"

typedef struct Errors {
    int run;
    uint64_t key; // each call moves it on
    const Model *model;
    Dtype stored; // the narrow type that operands of products may be stored in, or 0
    Dtype kept;   // that which the state may be kept in from step to step, or 0
} Errors;

// For one of the independent scans of a problem. Unless `intermediates` says otherwise, operands
// may be stored in `stored`, which may be 0.
Errors errors_for(const Reference *reference, int64_t scan, Dtype stored);

// Moves each value by about so many roundings of the arithmetic.
void errors_round(Errors *errors, double roundings, double *values, int64_t count);

// Likewise for the operands of a product, which may also be stored or narrowed.
void errors_store(Errors *errors, double roundings, double *values, int64_t count);

// How a state is kept. `errors->kept` must not be 0.
Storing errors_keeping(Errors *errors);

// For each step, how large a running sum of `steps` may be there in a kernel that works in chunks.
void running_sizes(const double *steps, int64_t count, double *sizes);

// For the logarithms of the decays, which are `rate` times those steps. Such a kernel takes
// differences of running sums, so it loses digits by their size.
void errors_in_exponents(Errors *errors, double rate, const double *sizes, double *exponents,
                         int64_t count);
