// Summing the gradient of a broadcast input back to its own shape.
#pragma once

#include "operator/broadcast.h"
#include "operator/split.h"
#include "operator/sum.h"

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
