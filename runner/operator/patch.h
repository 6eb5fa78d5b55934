// Cutting a matrix product into pieces, so that its scratch memory does not grow with it.
#pragma once

#include <stdint.h>

#include "base/macros.h"

// Of a patch of the result, and of the panels of the factors that are held in f64 for it.
enum { PATCH_SIDE = 256, PANEL_DEPTH = 512 };

typedef struct Range {
    int64_t first, count;
} Range;

// One of the pieces of `size` that cover `total`. The last may be shorter.
static inline Range range_piece(int64_t total, int64_t size, int64_t number) {
    return (Range){number * size, MIN(total - number * size, size)};
}
