#pragma once

#include "operator/operator.h"

void top_k_expose(const Problem *problem, int slot, uint64_t key);
RowKinds top_k_row_kinds(const Problem *problem);
void top_k_forward(Reference *reference);
void top_k_backward(Reference *reference);
double top_k_scratch(const Problem *problem, int threads);
