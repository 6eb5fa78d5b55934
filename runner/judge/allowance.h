// What a check accepts for each scalar of one tile.
#pragma once

#include "judge/check.h"

typedef struct Allowance {
    const double *centre;
    const double *below, *above; // NaN: anything
    bool rounds;                 // the interval's ends are rounded to the output's type
    const int64_t *integers;     // the centre exactly, for a 64-bit integer output; else NULL

    double centre_room[TILE_SIZE], below_room[TILE_SIZE], above_room[TILE_SIZE];
} Allowance;

void find_allowance(const Check *check, const Tile *tile, Allowance *allowance);

// Rounds `count` values to `dtype`; `rounded` may be `values`.
void round_values(Dtype dtype, const double *values, int64_t count, double *rounded);
