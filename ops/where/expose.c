#include <math.h>

#include "ops/where/where.h"

// A kernel that blends by multiplying lets through a NaN or an infinity that was not chosen.
void where_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *values = problem->in[slot];
    const Tensor *condition = problem->in[CONDITION];
    if (slot == CONDITION ||
        !(values->dtype & (OPSPEC_F64 | OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16)) ||
        !shape_equal(&values->shape, &condition->shape))
        return;
    for (int64_t i = (int64_t)(key % 8); i < tensor_count(values); i += 8)
        if ((tensor_get(condition, i) != 0) != (slot == A))
            tensor_set(values, i, i / 8 % 2 ? INFINITY : NAN);
}
