// Reading a tensor as if it had a larger shape.
#pragma once

#include "operator/problem.h"

// Neighbouring axes that can be walked as one are joined, so runs are as long as possible.
typedef struct Broadcast {
    const Tensor *tensor;
    int rank;
    int64_t sizes[MAX_RANK + 1], strides[MAX_RANK + 1]; // in scalars, the innermost first
} Broadcast;

Broadcast broadcast_to(const Tensor *tensor, const Shape *target);

// Scalars of the tensor from `source` on, with a step of 1 or 0.
typedef struct Stretch {
    int64_t source, step, count;
} Stretch;

// What the target's scalars from `first` on are read from, for at most `limit` of them.
Stretch broadcast_stretch(const Broadcast *broadcast, int64_t first, int64_t limit);

// `first` and `count` are scalars of the target shape.
void broadcast_load(const Broadcast *broadcast, int64_t first, int64_t count, double *values);
void broadcast_load_integers(const Broadcast *broadcast, int64_t first, int64_t count,
                             int64_t *values);
