#pragma once

#include "operator/operator.h"

void gemm_forward(Reference *reference);
void gemm_backward(Reference *reference);
double gemm_scratch(const Problem *problem, int threads);
