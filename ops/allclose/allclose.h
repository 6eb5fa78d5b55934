#pragma once

#include "operator/operator.h"

// One bit of output needs a run for each kind of data.
extern const FurtherRun allclose_runs[];

void allclose_expose(const Problem *problem, int slot, uint64_t key);
void allclose_forward(Reference *reference);
