#pragma once

#include "operator/sampler.h"

// The grids that a batch of matrices make, which `spatial_transformer` samples on too.
typedef struct Affine {
    Reference *reference;
    int slot; // of theta
    int rank;
    int64_t lengths[SAMPLER_AXES], points; // the last axis first
    bool aligns_corners;

    int64_t image; // whose matrix is in `theta`
    double theta[SAMPLER_AXES][SAMPLER_AXES + 1];
    Sum dtheta[SAMPLER_AXES][SAMPLER_AXES + 1];
} Affine;

// `sizes` are the grid's spatial ones, one for each row of theta.
Affine affine_new(Reference *reference, int slot, const int64_t *sizes, bool aligns_corners);

// As in SamplerRule, with an Affine as the context. An image's last point emits its dtheta.
void affine_place(void *context, int64_t image, int64_t point, Spot *spots);
void affine_collect(void *context, int64_t image, int64_t point, const Sum *gradients);

void affine_grid_forward(Reference *reference);
void affine_grid_backward(Reference *reference);
