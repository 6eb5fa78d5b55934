#pragma once

#include "operator/operator.h"

void spatial_transformer_expose(const Problem *problem, int slot, uint64_t key);
void spatial_transformer_reference(Reference *reference);
