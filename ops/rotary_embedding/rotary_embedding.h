#pragma once

#include "operator/operator.h"

enum { ROTARY_X, ROTARY_COS, ROTARY_SIN, ROTARY_POSITIONS };

typedef struct RotarySizes {
    int64_t batch, heads, tokens, head_size;
    int64_t rotated; // the first elements of a head
} RotarySizes;

// x must have 4 axes, or 3 and a positive `num_heads`.
RotarySizes rotary_sizes(const Shape *x, const Attr *attrs);

void rotary_expose(const Problem *problem, int slot, uint64_t key);

// Forward or backward, as the problem says.
void rotary_reference(Reference *reference);
double rotary_scratch(const Problem *problem, int threads);
