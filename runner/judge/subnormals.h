// The problem that a kernel solves if it reads subnormal numbers as zero.
#pragma once

#include "base/arena.h"
#include "operator/problem.h"

// Smaller magnitudes may be flushed. It is 0 for integers, and for types of 8 bits or fewer: those
// are widened before use, and then have no subnormals.
double subnormals_limit(Dtype dtype);

// A copy of the problem whose data have zeros in their place; or NULL if they have no subnormals.
const Problem *subnormals_flushed(const Problem *problem, Arena *arena);
