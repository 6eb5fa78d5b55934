// For an operator's `scratch`: what the drivers take. rows.h and sampler.h have their own.
#pragma once

#include "operator/problem.h"

// The scalars of the tensors that are there.
double scratch_scalars(Tensor *const *tensors, int count);

// move_run() without `uses_each_once`.
double scratch_of_moves(const Problem *problem, int threads);

// gradient_begin() for each input.
double scratch_of_broadcasts(const Problem *problem, int threads);

// terms_run() with one group, and on reals. Integers take no more.
double scratch_of_terms(const Problem *problem, int threads);
