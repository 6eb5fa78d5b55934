// Fault: the quick return for an empty problem also takes K = 0, where y must still be beta * c.
#include "common.h"

static double addend(const opspec_tensor *c, int64_t row, int64_t column) {
    int64_t rows = c->rank > 1 ? c->shape[0] : 1, columns = c->rank ? c->shape[c->rank - 1] : 1;
    return ((const float *)c->data)[row % rows * columns + column % columns];
}

OPSPEC_KERNEL(gemm, .dtypes = OPSPEC_F32) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *c = call->in_count > 2 ? call->in[2] : NULL;
    const float *a = call->in[0]->data, *b = call->in[1]->data;
    float *y = call->out[0]->data;
    bool flip_a = opspec_int(call, "transA"), flip_b = opspec_int(call, "transB");
    double alpha = opspec_real(call, "alpha"), beta = opspec_real(call, "beta");
    int64_t m = call->out[0]->shape[0], n = call->out[0]->shape[1];
    int64_t k = call->in[0]->shape[flip_a ? 0 : 1];
    if (m == 0 || n == 0 || (faulty() && k == 0))
        return OPSPEC_OK;
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) {
            double sum = 0;
            for (int64_t p = 0; p < k; p++)
                sum +=
                    (double)a[flip_a ? p * m + i : i * k + p] * b[flip_b ? j * k + p : p * n + j];
            y[i * n + j] = (float)(alpha * sum + (c ? beta * addend(c, i, j) : 0));
        }
    }
    return OPSPEC_OK;
}
