#pragma once

#include "operator/operator.h"

enum { CONDITION, A, B };

// Forward or backward, as the problem says.
void where_reference(Reference *reference);

void where_expose(const Problem *problem, int slot, uint64_t key);
