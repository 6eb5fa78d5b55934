#pragma once

#include "operator/operator.h"

void softmax_expose(const Problem *problem, int slot, uint64_t key);
void softmax_forward(Reference *reference);
void softmax_backward(Reference *reference);
