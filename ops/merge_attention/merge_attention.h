#pragma once

#include "operator/operator.h"

enum { Y_A, LSE_A, Y_B, LSE_B };

void merge_attention_expose(const Problem *problem, int slot, uint64_t key);
RowKinds merge_attention_row_kinds(const Problem *problem);
extern const FurtherRun merge_attention_runs[];

void merge_attention_forward(Reference *reference);
