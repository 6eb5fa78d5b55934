#pragma once

#include "operator/rows.h"

RowGrid softmax_grid(const Problem *problem);

void softmax_expose(const Problem *problem, int slot, uint64_t key);
RowKinds softmax_row_kinds(const Problem *problem);

// Forward or backward, as the problem says.
void softmax_reference(Reference *reference);
void log_softmax_reference(Reference *reference);
double softmax_scratch(const Problem *problem, int threads);
