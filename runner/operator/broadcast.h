// Reading a tensor as if it had a larger shape, and summing a gradient back to its own.
#pragma once

#include "operator/split.h"
#include "operator/sum.h"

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

// Cuts the target into bands, no two of which read the same scalar of the tensor. So bands can sum
// a gradient side by side, and each sum still takes its terms in order.
typedef struct Bands {
    int64_t count, size;
    int64_t width, period, total; // a band has `width` scalars of each period
} Bands;

Bands bands_of(const Broadcast *broadcast);

// Moves on to the next run of the target's scalars in some bands, or gives false. Start with {0}.
bool bands_next(const Bands *bands, Part some, Part *run);

// The gradient of an input that was broadcast to the shape of dy.
typedef struct Gradient {
    int slot;
    Broadcast input;
    Sum *sums; // NULL if each scalar has one term
} Gradient;

Gradient gradient_begin(Reference *reference, int slot);

// Calls `work` for runs of dy that cover it, side by side where they share no sum.
void gradient_split(Reference *reference, const Gradient *gradient, SplitWork *work,
                    const void *context);

// Takes one term for each scalar of a run of dy; the run's `output` is ignored.
void gradient_add(Reference *reference, const Gradient *gradient, Tile terms);
void gradient_end(Reference *reference, const Gradient *gradient);
