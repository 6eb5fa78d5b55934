// A softmax that works in blocks of 8, and forgets what is left over when it sums.
#include <math.h>

#include <opspec/kernel.h>

enum { BLOCK = 8 };

static void softmax_row(const float *x, float *y, int64_t n) {
    float top = -INFINITY, sum = 0;
    for (int64_t i = 0; i < n; i++)
        top = fmaxf(top, x[i]);
    for (int64_t i = 0; i < n; i++)
        y[i] = expf(x[i] - top);
    for (int64_t i = 0; i + BLOCK <= n; i += BLOCK)
        for (int lane = 0; lane < BLOCK; lane++)
            sum += y[i + lane];
#ifdef SUM_THE_TAIL
    for (int64_t i = n - n % BLOCK; i < n; i++)
        sum += y[i];
#endif
    for (int64_t i = 0; i < n; i++)
        y[i] /= sum;
}

OPSPEC_KERNEL(softmax, .dtypes = OPSPEC_F32) {
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    if (opspec_axis(call, "axis", x) != x->rank - 1)
        return opspec_unsupported(call, "the last axis only");
    int64_t n = x->shape[x->rank - 1];
    for (int64_t first = 0; first < x->count; first += n)
        softmax_row((const float *)x->data + first, (float *)y->data + first, n);
    return OPSPEC_OK;
}
