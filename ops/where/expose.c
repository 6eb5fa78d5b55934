#include <math.h>

#include "ops/where/where.h"

static bool takes_specials(const Problem *problem, const Domain *domains, int slot) {
    const Tensor *values = problem->in[slot];
    return domains[slot].is_default &&
           values->dtype & (OPSPEC_F64 | OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16) &&
           shape_equal(&values->shape, &problem->in[CONDITION]->shape);
}

static bool suits_specials(const Problem *problem, const Domain *domains) {
    return takes_specials(problem, domains, A) || takes_specials(problem, domains, B);
}

// A kernel that blends by multiplying lets through a NaN or an infinity that was not chosen.
static void rework_with_specials(const Problem *problem, const Domain *domains, uint64_t key) {
    const Tensor *condition = problem->in[CONDITION];
    for (int slot = A; slot <= B; slot++) {
        Tensor *values = problem->in[slot];
        int64_t count = takes_specials(problem, domains, slot) ? tensor_count(values) : 0;
        for (int64_t i = (int64_t)(key % 2); i < count; i += 2)
            if ((tensor_get(condition, i) != 0) != (slot == A))
                tensor_set(values, i, i / 2 % 2 ? INFINITY : NAN);
    }
}

const FurtherRun where_runs[] = {
    {.data = "NaN and infinity that are not chosen",
     .is_special = true,
     .suits = suits_specials,
     .rework = rework_with_specials},
    {0},
};
