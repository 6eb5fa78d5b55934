// For the sampler: the pixels that a kernel may read for one sample along one axis.
#pragma once

#include "operator/sampler.h"

enum { PIECE_TAPS = 4 };

// The cubic filter of ONNX's GridSample, and the most that its weights' slopes change in a pixel.
#define SAMPLER_CUBIC_A (-0.75)
#define SAMPLER_CUBIC_BEND 4.5

typedef struct StencilTap {
    int64_t pixel;
    double weight, slope;
    double roundings; // the weight's absolute error, in units of roundoff
} StencilTap;

// The interpolation within one cell, at the exact position even if that is just outside the cell.
typedef struct Piece {
    int count;
    StencilTap taps[PIECE_TAPS];
} Piece;

typedef enum Place { PLACE_INSIDE, PLACE_OUTSIDE, PLACE_VAGUE } Place;

typedef struct Stencil {
    Place place;
    double slack; // how far a kernel's position may lie from the exact one, in pixels
    int count;
    Piece pieces[2]; // the exact position's cell, then the other one if it is within the slack
    bool is_sure;    // every kernel reads the same pixels
} Stencil;

// Pixels for each unit of a spot.
static inline double stencil_scale(const SamplerRule *rule, int64_t length) {
    return (double)(length - rule->aligns_corners) / 2;
}

void stencil_at(const SamplerRule *rule, const Model *model, int64_t length, Spot spot,
                Stencil *stencil);
