#include <math.h>

#include "operator/rework.h"
#include "ops/lrn/lrn.h"

// With the usual alpha, normal data change the base by one part in 10,000, and any window passes.
static void amplify(const Problem *problem, Tensor *x, uint64_t key, Part elements) {
    (void)key;
    double ratio = fabs(attrs_real(problem->attrs, "bias") / attrs_real(problem->attrs, "alpha"));
    double gain = 1;
    while (gain < 32 && 4 * gain * gain <= ratio)
        gain *= 2;
    for (int64_t i = elements.first; i < elements.end; i++)
        tensor_set(x, i, gain * tensor_get(x, i));
}

void lrn_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    rework_items(problem, x, key, tensor_count(x), amplify);
}
