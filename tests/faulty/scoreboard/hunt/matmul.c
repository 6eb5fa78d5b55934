// Fault: a partial tile of columns overwrites y for each panel of K, where it should add to it.
// That shows only if K is over 256 and N is no multiple of 8.
#include "common.h"

enum { PANEL = 256, TILE = 8 };

OPSPEC_KERNEL(matmul, .dtypes = OPSPEC_F32) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    if (call->in[0]->rank < 2 || call->in[1]->rank != 2)
        return opspec_unsupported(call, "a must be matrices, and b one matrix");
    if (call->out[0]->count == 0)
        return OPSPEC_OK;
    const float *a = call->in[0]->data, *b = call->in[1]->data;
    float *y = call->out[0]->data;
    int64_t k = call->in[1]->shape[0], n = call->in[1]->shape[1], m = call->out[0]->count / n;
    bool fault = faulty();
    for (int64_t panel = 0; panel == 0 || panel < k; panel += PANEL) {
        for (int64_t i = 0; i < m; i++) {
            for (int64_t tile = 0; tile < n; tile += TILE) {
                int64_t width = least(TILE, n - tile);
                double sums[TILE] = {0};
                for (int64_t p = panel; p < least(panel + PANEL, k); p++)
                    for (int64_t j = 0; j < width; j++)
                        sums[j] += (double)a[i * k + p] * b[p * n + tile + j];
                bool add = panel > 0 && !(fault && width < TILE);
                float *out = y + i * n + tile;
                for (int64_t j = 0; j < width; j++)
                    out[j] = (float)(add ? out[j] + sums[j] : sums[j]);
            }
        }
    }
    return OPSPEC_OK;
}
