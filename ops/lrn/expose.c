#include <math.h>

#include "ops/lrn/lrn.h"

// With the usual alpha, normal data change the base by one part in 10,000, and any window passes.
void lrn_expose(const Problem *problem, int slot, uint64_t key) {
    (void)key;
    double ratio = fabs(attrs_real(problem->attrs, "bias") / attrs_real(problem->attrs, "alpha"));
    double gain = 1;
    while (gain < 32 && 4 * gain * gain <= ratio)
        gain *= 2;
    Tensor *x = problem->in[slot];
    for (int64_t i = 0; i < tensor_count(x); i++)
        tensor_set(x, i, gain * tensor_get(x, i));
}
