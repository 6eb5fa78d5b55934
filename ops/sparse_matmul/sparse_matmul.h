#pragma once

#include "operator/operator.h"

void sparse_matmul_forward(Reference *reference);
void sparse_matmul_backward(Reference *reference);
