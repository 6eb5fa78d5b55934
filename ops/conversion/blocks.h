// A matrix cut into blocks that each have one scale. The last along an axis may be cut short.
#pragma once

#include "base/macros.h"
#include "tensor/attrs.h"

typedef struct BlockGrid {
    int64_t size[2];  // of a block; at least 1
    int64_t count[2]; // the shape of the scales
} BlockGrid;

// `block` has two sizes, each above 0 or else -1 for the whole axis.
static inline BlockGrid block_grid(const int64_t *shape, const int64_t *block) {
    BlockGrid grid;
    for (int axis = 0; axis < 2; axis++) {
        int64_t whole = MAX(shape[axis], 1);
        grid.size[axis] = block[axis] < 0 ? whole : MIN(block[axis], whole);
        grid.count[axis] = block[axis] < 0 ? 1 : DIVIDE_UP(shape[axis], grid.size[axis]);
    }
    return grid;
}

// By the attribute `name`, without which the whole matrix is one block.
static inline BlockGrid block_grid_named(const int64_t *shape, const Attr *attrs,
                                         const char *name) {
    const Attr *block = opspec_find(attrs, name);
    return block_grid(shape, block ? block->ints : (const int64_t[]){-1, -1});
}

static inline int64_t block_of(const BlockGrid *grid, int64_t row, int64_t column) {
    return row / grid->size[0] * grid->count[1] + column / grid->size[1];
}
