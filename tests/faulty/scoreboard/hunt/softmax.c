// Fault: the dispatch rounds a row's count of 32-wide steps down, so rows of 1,025 to 1,055 go to
// the variant that holds 1,024 elements.
#include "common.h"

enum { LANES = 32, STEPS = 32, HELD = LANES * STEPS };

static double row_max(const float *x, int64_t n, int64_t step) {
    float top = -INFINITY;
    for (int64_t i = 0; i < n; i++)
        top = x[i * step] > top ? x[i * step] : top;
    return top;
}

static void short_row(const float *x, float *y, int64_t n, int64_t step) {
    n = least(n, HELD);
    double powers[HELD], top = row_max(x, n, step), sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += powers[i] = exp(x[i * step] - top);
    for (int64_t i = 0; i < n; i++)
        y[i * step] = (float)(powers[i] / sum);
}

static void long_row(const float *x, float *y, int64_t n, int64_t step) {
    double top = row_max(x, n, step), sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += exp(x[i * step] - top);
    for (int64_t i = 0; i < n; i++)
        y[i * step] = (float)(exp(x[i * step] - top) / sum);
}

OPSPEC_KERNEL(softmax, .dtypes = OPSPEC_F32) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0];
    if (x->rank == 0)
        return opspec_unsupported(call, "a scalar");
    if (x->count == 0)
        return OPSPEC_OK;
    int64_t axis = opspec_axis(call, "axis", x), n = x->shape[axis], step = count_after(x, axis);
    int64_t steps = faulty() ? n / LANES : (n + LANES - 1) / LANES;
    for (int64_t row = 0; row < x->count / n; row++) {
        int64_t start = row / step * n * step + row % step;
        (steps <= STEPS ? short_row : long_row)((const float *)x->data + start,
                                                (float *)call->out[0]->data + start, n, step);
    }
    return OPSPEC_OK;
}
