#include "judge/lean.h"

#include <math.h>

#include "judge/allowance.h"

enum { FEWEST = 64, MOST_TILES = 32, DEVIATIONS = 6 };

bool lean_samples(const Tensor *tensor, int64_t first) {
    return first / TILE_SIZE % (tensor_scalars(tensor) / TILE_SIZE / MOST_TILES + 1) == 0;
}

void lean_add(Lean *lean, Dtype dtype, const double *expected, const double *actual,
              const double *allowed, int64_t count) {
    double right[TILE_SIZE], given[TILE_SIZE];
    round_values(dtype, expected, count, right);
    round_values(dtype, actual, count, given);
    for (int64_t i = 0; i < count; i++) {
        double error = given[i] - right[i], share = 0;
        if (!isfinite(error) || !isfinite(allowed[i]))
            continue;
        if (error != 0)
            share = error / (allowed[i] + dtype_spacing(dtype, expected[i]) / 2);
        lean->count++;
        lean->away += expected[i] < 0 ? -share : share;
        lean->up += share;
        lean->squares += share * share;
    }
}

void lean_join(Lean *lean, const Lean *later) {
    lean->count += later->count;
    lean->away += later->away;
    lean->up += later->up;
    lean->squares += later->squares;
}

double lean_mean(const Lean *lean) {
    double total = fabs(lean->up) > fabs(lean->away) ? lean->up : lean->away;
    return lean->count ? total / (double)lean->count : 0;
}

double lean_multiple(const Lean *lean, double limit) {
    if (lean->count < FEWEST)
        return 0;
    return fabs(lean_mean(lean)) / (limit + DEVIATIONS * sqrt(lean->squares) / (double)lean->count);
}
