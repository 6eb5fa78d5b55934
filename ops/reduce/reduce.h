#pragma once

#include "operator/operator.h"

// Which axes of x a valid case folds.
void reduce_axes(const Attr *attrs, int rank, bool *is_folded);

void reduce_expose(const Problem *problem, int slot, uint64_t key);
RowKinds reduce_row_kinds(const Problem *problem);
void reduce_reference(Reference *reference);
double reduce_scratch(const Problem *problem, int threads);
