// For answers that are right or wrong only together: the indices of `top_k` must differ from each
// other and agree with its values. A review sees all that an implementation gave.
#pragma once

#include "operator/tile.h"

typedef struct ReviewRule {
    // Sets `is_right[i]` if scalar `first` + i is acceptable, in all outputs under review; they
    // have one shape. `answers` has a tensor for each output, without data if there is none to look
    // at. Only scalars that differ from the usual answer are asked about, so a fault that involves
    // several must condemn each of them.
    void (*examine)(const void *context, const Tensor *answers, bool *is_right, Arena *arena);

    const void *context; // in `arena`: the last tile is judged after the operator returns
    int64_t scalars, first;
} ReviewRule;

Review *review_new(Arena *arena, ReviewRule rule);

// Only the thread that has that arena may use it.
bool review_is_in(const Review *review, const Arena *arena);

// Each set of answers, known by its address, is examined once, when first asked about.
bool review_accepts(Review *review, const Tensor *answers, int64_t scalar);
