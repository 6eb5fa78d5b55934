// Tells stores that truncate from stores that round, where the bound is too wide for any single
// element to show it.
#pragma once

#include "tensor/dtype.h"

enum { TRUNCATION_BINS = 8 };

// Starts as {0}.
typedef struct Truncation {
    int64_t counted, missed;       // values that the type cannot hold; those not stored cut off
    int64_t bins[TRUNCATION_BINS]; // by where between their two neighbours they lie
    double last[TRUNCATION_BINS];  // the value that each bin took last
} Truncation;

void truncation_add(Truncation *truncation, Dtype dtype, const double *expected,
                    const double *actual, int64_t count);
void truncation_join(Truncation *truncation, const Truncation *later);

// True only if nearly all of many, varied values were cut off. A kernel that rounds, or has any
// other small bias, cuts off far fewer.
bool truncation_found(const Truncation *truncation);
