#pragma once

#include "operator/operator.h"

void scatter_elements_expose(const Problem *problem, int slot, uint64_t key);
extern const FurtherRun scatter_elements_runs[];
const char *scatter_elements_refuse(const Problem *problem, Arena *arena);
void scatter_elements_reference(Reference *reference);
double scatter_elements_scratch(const Problem *problem, int threads);
