#pragma once

#include "operator/operator.h"

void sparse_matmul_reference(Reference *reference);
