// A reference with no bounds of its own: a formula, a script, or that of an operator which
// `is_measured`. It can be run with rounding errors added to its steps, and the judge measures how
// far those move each result.
#pragma once

#include "operator/problem.h"

typedef struct EvaluatorRun {
    const Problem *problem;
    const Precision *precision;
    int run; // 0 for the exact results. Each other has errors of its own, the same every time
    double deadline;
    Arena *arena; // for a message
} EvaluatorRun;

typedef enum Refusal {
    REFUSAL_OF_DATA, // as by an assertion, or of an index out of range
    REFUSAL_OF_CASE, // it says that it lacks such a case
    REFUSAL_BROKEN,  // it crashed or hung, or its results vary
} Refusal;

struct Evaluator {
    // Fills `outputs`, which evaluation_room() made. Gives NULL, or why it could not.
    const char *(*evaluate)(Evaluator *evaluator, const EvaluatorRun *evaluation, Tensor *outputs);

    Arena *arena;                    // lasts as long as the problem's data
    Refusal refusal;                 // of its last run that gave no results
    struct Measurement *measurement; // what the judge has found so far, or NULL
};

// What evaluate() gives once the deadline has passed.
extern const char evaluation_timed_out[];

// For an operator that `is_measured`.
Evaluator *reference_evaluator(uint64_t seed, Arena *arena);

// A tensor for each of the problem's outputs, with every float in f64.
Tensor *evaluation_room(const Problem *problem, Arena *arena);

// The bytes that the judge holds of an evaluator's results.
double evaluation_memory(const Problem *problem);

// Whether all floats among the inputs and dy are independent draws.
bool problem_has_random_floats(const Problem *problem);

// Copies values, rounding them to the type of `to`.
void tensor_convert(const Tensor *from, Tensor *to);
