// Runs a program by its operators' references, in f64.
#pragma once

#include "formula/program.h"
#include "operator/evaluator.h"

// As Evaluator.evaluate().
const char *program_evaluate(const Program *program, const Problem *problem, uint64_t seed,
                             const EvaluatorRun *evaluation, Tensor *outputs);
