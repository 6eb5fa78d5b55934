#pragma once

#include "operator/operator.h"

enum { LOGITS, TARGET };

void cross_entropy_expose(const Problem *problem, int slot, uint64_t key);
RowKinds cross_entropy_row_kinds(const Problem *problem);
extern const FurtherRun cross_entropy_runs[];

void cross_entropy_forward(Reference *reference);
void cross_entropy_backward(Reference *reference);
