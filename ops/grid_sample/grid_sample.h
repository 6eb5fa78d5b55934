#pragma once

#include "operator/operator.h"

enum { GRID = 1 };

void grid_sample_expose(const Problem *problem, int slot, uint64_t key);
void grid_sample_reference(Reference *reference);
