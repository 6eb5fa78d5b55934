// For an `expose` hook that treats every element alike.
#pragma once

#include "operator/problem.h"

// Gives an element's new value. `dice` is 64 random bits of its own.
typedef double Rework(double value, uint64_t dice, const void *context);

// Reworks a real tensor. Results stay finite: they are clamped to the range of its type.
void rework(Tensor *tensor, uint64_t key, Rework *change, const void *context);

// Rolls a die of a few sides, and leaves the other bits for further rolls.
static inline int dice_roll(uint64_t *dice, int sides) {
    int face = (int)(*dice % (uint64_t)sides);
    *dice /= (uint64_t)sides;
    return face;
}
