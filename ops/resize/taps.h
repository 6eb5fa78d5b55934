// Terms whose weights factor by axis, as in resampling: one pass an axis, over whole rows.
#pragma once

#include "operator/reference.h"

enum { TAP_OUTSIDE = -1 };

typedef struct Tap {
    int64_t index; // along the input's axis, or TAP_OUTSIDE for the rule's constant
    double weight;

    // What the weight gains if a kernel's sampling position is as low, or as high, as it may be.
    // NaN if the position is too vague to say.
    double early, late;

    double error; // absolute, for a weight whose rounding is not relative to it
} Tap;

// Output index i has the taps from starts[i] up to starts[i + 1]. Those that a kernel may read with
// a weight of 0 belong there too, since they let NaN through.
typedef struct AxisTaps {
    int axis;
    int64_t in, out;
    int64_t *starts;
    Tap *taps;
} AxisTaps;

typedef struct TapsRule {
    AxisTaps axes[MAX_RANK]; // at least one; the others are left as they are
    int count;
    double outside;
    bool interpolates; // else the weights are 0 or 1, and going forward nothing is rounded
} TapsRule;

// Forward or backward, as the problem says. Neither x nor y may be empty.
void taps_run(Reference *reference, const TapsRule *rule);
