#pragma once

#include "operator/operator.h"

void arg_max_expose(const Problem *problem, int slot, uint64_t key);
void arg_max_forward(Reference *reference);
