// Fault: the scalar loop that reaches a 64-byte boundary is not limited to the count, so it runs
// past a tensor that is both unaligned and short.
#include "common.h"

enum { LANES = 16 };

static void apply(const float *x, float *y, int64_t n, double alpha) {
    for (int64_t i = 0; i < n; i++)
        y[i] = x[i] < 0 ? (float)(alpha * x[i]) : x[i];
}

OPSPEC_KERNEL(leaky_relu, .dtypes = OPSPEC_F32, .takes = OPSPEC_UNALIGNED | OPSPEC_INPLACE) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data;
    double alpha = opspec_real(call, "alpha");
    int64_t n = call->in[0]->count;
    if (n == 0)
        return OPSPEC_OK;
    int64_t done = (int64_t)(-(uintptr_t)x % 64 / sizeof *x);
    if (!faulty())
        done = least(done, n);
    apply(x, y, done, alpha);
    for (; done < n; done += LANES)
        apply(x + done, y + done, least(LANES, n - done), alpha);
    return OPSPEC_OK;
}
