// `expose` hooks of the element-wise families.
#pragma once

#include "operator/problem.h"

typedef void Expose(const Problem *problem, int slot, uint64_t key);

Expose expose_tails;    // some values near zero, and some where a plain exp() overflows
Expose expose_decades;  // the same, but only as far as exp() fits the type
Expose expose_positive; // of many magnitudes, and near 1
Expose expose_nonzero;  // the same with either sign
Expose expose_halves;   // whole numbers, halves and their neighbours
Expose expose_ties;     // operands that are often equal
Expose expose_quotient; // a divisor that is never zero
Expose expose_power;    // a positive base, and exponents that are often whole
