// A script that serves as a baseline computes in f64, so it gets a case in another form than a
// kernel under test does.
#pragma once

#include "spec/case.h"

// Whether the implementation gets widened operands when it is the baseline.
static inline bool baseline_is_widened(const Implementation *baseline) {
    return baseline->is_script && baseline->plugin;
}

// The case's operands: contiguous, and floats in f64. Given `outputs`, one for each slot of the
// call, the outputs come with those data, in memory of their own.
Operand *widen_operands(const Case *test_case, const Tensor *outputs, Arena *arena);

// The bytes that they take, in the lane and its worker together.
double widened_memory(const Case *test_case);
