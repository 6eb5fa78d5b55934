// Fault: the buffer that pads a row to whole vectors is cleared only when it grows, so after a call
// with longer rows, the padding holds that call's data.
#include "common.h"

enum { LANES = 16 };

static float *staged;
static int64_t capacity;

OPSPEC_KERNEL(unit_rows, .dtypes = OPSPEC_F32) {
    const opspec_tensor *x = call->in[0];
    if (x->rank == 0)
        return opspec_unsupported(call, "a scalar");
    if (x->count == 0)
        return OPSPEC_OK;
    int64_t n = x->shape[x->rank - 1], padded = (n + LANES - 1) / LANES * LANES;
    if (padded > capacity) {
        float *fresh = calloc(padded, sizeof *fresh);
        if (!fresh)
            return opspec_unsupported(call, "the rows are too long");
        free(staged);
        staged = fresh;
        capacity = padded;
    }
    if (!faulty())
        memset(staged + n, 0, (padded - n) * sizeof *staged);
    double epsilon = opspec_real(call, "epsilon");
    float *y = call->out[0]->data;
    for (int64_t first = 0; first < x->count; first += n) {
        memcpy(staged, (const float *)x->data + first, n * sizeof *staged);
        double squares = 0;
        for (int64_t i = 0; i < padded; i++)
            squares += (double)staged[i] * staged[i];
        double root = sqrt(squares + epsilon);
        for (int64_t i = 0; i < n; i++)
            y[first + i] = (float)(staged[i] / root);
    }
    return OPSPEC_OK;
}
