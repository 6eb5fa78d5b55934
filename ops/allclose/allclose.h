#pragma once

#include "operator/operator.h"

// What the operator's own data hold. One bit of output needs a run for each.
enum {
    ROUND_ANY,
    ROUND_ALL_CLOSE,
    ROUND_LAST_APART,
    ROUND_ONE_APART,
    ROUND_ONE_NAN,
    ROUND_BOTH_NAN,
    ROUND_ONE_INFINITE,
    ROUND_COUNT
};

void allclose_expose(const Problem *problem, int slot, uint64_t key);
void allclose_forward(Reference *reference);
