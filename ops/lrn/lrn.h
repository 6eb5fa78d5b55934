#pragma once

#include "operator/operator.h"

void lrn_expose(const Problem *problem, int slot, uint64_t key);

// Forward or backward, as the problem says.
void lrn_reference(Reference *reference);
double lrn_scratch(const Problem *problem, int threads);
