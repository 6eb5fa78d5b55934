// A tile on its way to the sink, which fused steps can still change.
#pragma once

#include "operator/estimate.h"
#include "operator/tile.h"

typedef enum TileKind {
    TILE_EXACT,     // `value`
    TILE_SYMMETRIC, // `value` and `below`
    TILE_INTERVAL,  // `value`, `below` and `above`
    TILE_INTEGER,   // `integers`
} TileKind;

// Its bounds are as in Tile, so NaN stands for UNKNOWN.
typedef struct TileBuffer {
    int output;
    int64_t first, count;
    TileKind kind;
    Dtype type; // that `integers` wrap in
    bool (*accepts)(const void *context, int64_t scalar, double answer);
    const void *context;
    Review *review;
    bool allows_nan;

    _Alignas(32) double value[TILE_SIZE];
    double below[TILE_SIZE], above[TILE_SIZE];
    int64_t integers[TILE_SIZE];
} TileBuffer;

// The distance to another right answer was rounded. Stretched by this, it still reaches that
// answer.
#define BOUND_STRETCH (1 + 0x1p-50)

// Turns a bound as estimate.h has it into one as Tile has it.
static inline double tile_bound(double value, double bound, double flush) {
    double known = is_finite(value) ? bound * BOUND_STRETCH + flush : 0;
    return bound < 0 || !is_finite(known) ? NAN : known;
}

void tile_buffer_wrap(TileBuffer *buffer);

// Clamps the integers to `dtype`, and sets `value` from them.
void tile_buffer_saturate(TileBuffer *buffer, Dtype dtype);

// Makes it TILE_EXACT if it holds integers.
void tile_buffer_to_reals(TileBuffer *buffer);
void tile_buffer_to_interval(TileBuffer *buffer);
