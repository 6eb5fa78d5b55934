#pragma once

#include "operator/operator.h"

// Writes, for each element of `updates`, the number of the element of x that it goes to.
typedef void ScatterTargets(const Problem *problem, int64_t *targets);

// The reference of any operator with the inputs x, indices and updates, and a `reduction`.
void scatter_run(Reference *reference, ScatterTargets *find);

void scatter_elements_expose(const Problem *problem, int slot, uint64_t key);
extern const FurtherRun scatter_elements_runs[];
const char *scatter_elements_refuse(const Problem *problem, Arena *arena);
void scatter_elements_reference(Reference *reference);
double scatter_elements_scratch(const Problem *problem, int threads);
