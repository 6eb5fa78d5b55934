// Operators that are formulas over other operators. See docs/formulas.md.
//
//   token.c, parse.c  read the lines, and build a Program as they go
//   call.c            fits a call's arguments to an operator, and symbols.c has `+`, `@` and others
//   build.c           adds one instruction, with the shapes and types of its results
//   gradient.c        adds the instructions that go backward
//   program.c         runs the instructions in order, with whatever computes one of them
//   rounding.c        computes one by its reference, with or without rounding errors
//   formula.c         the functions below
#pragma once

#include "operator/evaluator.h"
#include "operator/operator.h"
#include "operator/own_runs.h"

bool formula_infer(Inference *call);

// The exact results, with no bounds: a formula's allowances are measured by the judge.
void formula_reference(Reference *reference);

double formula_scratch(const Problem *problem, int threads);

// The fields that every such operator has, beside its name, ports, attributes and `formula`.
#define FORMULA_FIELDS                                                                             \
    .infer = formula_infer, .forward = formula_reference, .backward = formula_reference,           \
    .scratch = formula_scratch, OWN_RUN_FIELDS

// As formula_infer(), for the gradients that a backward problem wants.
bool formula_check_gradients(const Problem *problem, Inference *call);

// For a problem that has its data.
Evaluator *formula_evaluator(const Problem *problem, uint64_t seed, Arena *arena);
