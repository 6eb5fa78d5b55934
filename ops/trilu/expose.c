#include <math.h>

#include "ops/trilu/trilu.h"

static bool suits_specials(const Problem *problem, const Domain *domains) {
    return !problem->backward && input_takes_nan(problem, domains, 0);
}

// A kernel that multiplies by a mask lets these through.
static void rework_with_specials(const Problem *problem, const Domain *domains, uint64_t key) {
    (void)domains, (void)key;
    Tensor *x = problem->in[0];
    int64_t columns = x->shape.sizes[x->shape.rank - 1];
    for (int64_t row = 0; row < tensor_count(x) / columns; row++) {
        Part kept = trilu_kept(problem, row);
        for (int64_t column = 0; column < columns; column++)
            if (column < kept.first || column >= kept.end)
                tensor_set(x, row * columns + column, (row + column) % 2 ? INFINITY : NAN);
    }
}

const FurtherRun trilu_runs[] = {
    {.data = "NaN and infinity outside the triangle",
     .is_special = true,
     .suits = suits_specials,
     .rework = rework_with_specials},
    {0},
};
