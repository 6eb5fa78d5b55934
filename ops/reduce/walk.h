// Walks x in row-major order, and says which group each element is folded into.
#pragma once

#include "operator/tile.h"

// x falls into slabs before its first folded axis, and no group reaches across two.
typedef struct Walk {
    int64_t slabs, slab_size;
    int64_t groups; // in a slab
    int64_t group_size;

    // The axes of a slab, the innermost first, with neighbours of one kind joined.
    int rank;
    int64_t sizes[MAX_RANK], group_strides[MAX_RANK], position_strides[MAX_RANK];
} Walk;

Walk walk_of(const Problem *problem);

// Up to TILE_SIZE elements of x.
typedef struct Stretch {
    int64_t first, count;
    int64_t groups[TILE_SIZE];    // counted from the first slab's first
    int64_t positions[TILE_SIZE]; // within the group
} Stretch;

// Some slabs that follow each other.
typedef struct Slabs {
    int64_t first, count;
} Slabs;

// Moves on to the next stretch of the slabs, or gives false. Start with a `count` of 0.
bool walk_next(const Walk *walk, Slabs slabs, Stretch *stretch);
