#pragma once

#include "operator/operator.h"

void allclose_expose(const Problem *problem, int slot, uint64_t key);
void allclose_forward(Reference *reference);
