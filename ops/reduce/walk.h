// Walks x, or a block of it, in row-major order, and says which group each element is folded into.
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

// Groups that follow each other, and their elements: `runs` of `length`, which start `stride`
// apart.
typedef struct Block {
    int64_t first_group, groups;
    int64_t first, length, runs, stride;
} Block;

// How x is cut into blocks: several whole slabs each, or each slab into several bands.
typedef struct Blocks {
    int64_t count;
    int64_t slabs;        // in a block
    int64_t bands, width; // in a slab; and a band's indices along the outermost axis that is kept
} Blocks;

// A block of whole slabs is a single run.
Blocks walk_cut(const Walk *walk, bool keeps_slabs_whole);
Block walk_block(const Walk *walk, const Blocks *blocks, int64_t number);

// Up to TILE_SIZE elements of x.
typedef struct Leg {
    int64_t first, count;
    int64_t done;                 // of the block's elements, with these
    int64_t groups[TILE_SIZE];    // counted from the block's first
    int64_t positions[TILE_SIZE]; // within the group
} Leg;

// Moves on to the next elements of the block, or gives false. Start with {0}.
bool walk_next(const Walk *walk, const Block *block, Leg *leg);
