// A tile on its way to the sink, which fused steps can still change.
#pragma once

#include "operator/estimate.h"
#include "operator/tile.h"

typedef enum DraftKind {
    DRAFT_EXACT,     // `value`
    DRAFT_SYMMETRIC, // `value` and `below`
    DRAFT_INTERVAL,  // `value`, `below` and `above`
    DRAFT_INTEGER,   // `integers`
} DraftKind;

// Its bounds are as in Tile, so NaN stands for UNKNOWN.
typedef struct Draft {
    int output;
    int64_t first, count;
    DraftKind kind;
    Dtype type; // that `integers` wrap in
    bool (*accepts)(const void *context, int64_t scalar, double answer);
    const void *context;
    Review *review;
    bool allows_nan;

    _Alignas(32) double value[TILE_SIZE];
    double below[TILE_SIZE], above[TILE_SIZE];
    int64_t integers[TILE_SIZE];
} Draft;

// The distance to another right answer was rounded. Stretched by this, it still reaches that
// answer.
#define DRAFT_STRETCH (1 + 0x1p-50)

// Turns a bound as estimate.h has it into one as Tile has it.
static inline double draft_bound(double value, double bound, double flush) {
    double known = is_finite(value) ? bound * DRAFT_STRETCH + flush : 0;
    return bound < 0 || !is_finite(known) ? NAN : known;
}

void draft_wrap(Draft *draft);

// Clamps the integers to `dtype`, and sets `value` from them.
void draft_saturate(Draft *draft, Dtype dtype);

// Makes it DRAFT_EXACT if it holds integers.
void draft_to_reals(Draft *draft);
void draft_to_interval(Draft *draft);
