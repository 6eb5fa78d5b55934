// Fault: the grid has a block for each row up to its limit of 65,535, and no block takes a second.
#include "common.h"

enum { GRID_LIMIT = 65535 };

OPSPEC_KERNEL(bias_gelu, .dtypes = OPSPEC_F32) {
    const opspec_tensor *in = call->in[0];
    if (in->rank == 0 || call->in[1]->rank != 1 || call->in[1]->count != in->shape[in->rank - 1])
        return opspec_unsupported(call, "bias must have one element for each column");
    if (in->count == 0)
        return OPSPEC_OK;
    const float *x = in->data, *bias = call->in[1]->data;
    float *y = call->out[0]->data;
    int64_t n = call->in[1]->count, rows = in->count / n, grid = least(rows, GRID_LIMIT);
    int64_t end = faulty() ? grid : rows;
    for (int64_t block = 0; block < grid; block++) {
        for (int64_t row = block; row < end; row += grid) {
            for (int64_t i = 0; i < n; i++) {
                double v = (double)x[row * n + i] + bias[i];
                y[row * n + i] = (float)(0.5 * v * erfc(-v * sqrt(0.5)));
            }
        }
    }
    return OPSPEC_OK;
}
