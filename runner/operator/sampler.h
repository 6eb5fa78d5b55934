// Samples images at positions that differ from one sample to the next, as `grid_sample` does.
// The operator says where each sample lies; the values, the gradients and their bounds follow.
#pragma once

#include "operator/split.h"
#include "operator/sum.h"

enum { SAMPLER_AXES = 3 };

typedef enum Interpolation {
    INTERPOLATE_NEAREST,
    INTERPOLATE_LINEAR,
    INTERPOLATE_CUBIC
} Interpolation;
typedef enum Outside { OUTSIDE_ZEROS, OUTSIDE_BORDER, OUTSIDE_REFLECTION } Outside;

// Where a sample lies along one axis, from -1 to 1, and the magnitude of what that was made from.
typedef struct Spot {
    double at, size;
} Spot;

// The first input is the images, [N, C] and 1 to 3 spatial axes. Spots and their gradients come
// one an axis, the last axis first.
typedef struct SamplerRule {
    Interpolation interpolation;
    Outside outside;
    bool aligns_corners; // -1 and 1 are the centres of the outer pixels, not their edges

    void (*place)(void *context, int64_t image, int64_t sample, Spot *spots);

    // Going backward, takes the gradients of each sample's spots, in order.
    void (*collect)(void *context, int64_t image, int64_t sample, const Sum *gradients);
    void *context;
} SamplerRule;

// Runs `work` on the images of the batch, side by side. It makes a rule, and calls sampler_run().
void sampler_split(Reference *reference, SplitWork *work);

// Forward or backward, as the problem says.
void sampler_run(Reference *reference, Part images, const SamplerRule *rule);

// The roundoff of positions.
static inline double sampler_unit(const Model *model) {
    return greater(model->unit, model->declared.intermediates);
}

// For the operator's `scratch`.
double sampler_scratch(const Problem *problem, int threads);
