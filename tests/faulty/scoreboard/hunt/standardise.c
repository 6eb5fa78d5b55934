// Fault: the workspace of column statistics grows only when a call has more elements than any
// before, so it is too small for a later call with fewer elements in more columns.
#include "common.h"

static double *workspace; // `capacity` means, then as many sums of squares
static int64_t capacity, most_elements;

OPSPEC_KERNEL(standardise, .dtypes = OPSPEC_F32) {
    const opspec_tensor *in = call->in[0];
    if (in->rank == 0)
        return opspec_unsupported(call, "a scalar");
    if (in->count == 0)
        return OPSPEC_OK;
    int64_t rows = in->shape[0], n = in->count / rows;
    if (faulty() ? in->count > most_elements : n > capacity) {
        double *fresh = malloc(2 * n * sizeof *fresh);
        if (!fresh)
            return opspec_unsupported(call, "too many columns");
        free(workspace);
        workspace = fresh;
        capacity = n;
        most_elements = in->count;
    }
    const float *x = in->data;
    float *y = call->out[0]->data;
    double *means = workspace, *squares = workspace + capacity;
    double epsilon = opspec_real(call, "epsilon");
    for (int64_t j = 0; j < n; j++)
        means[j] = squares[j] = 0;
    for (int64_t i = 0; i < in->count; i++)
        means[i % n] += x[i];
    for (int64_t j = 0; j < n; j++)
        means[j] /= (double)rows;
    for (int64_t i = 0; i < in->count; i++)
        squares[i % n] += (x[i] - means[i % n]) * (x[i] - means[i % n]);
    for (int64_t i = 0; i < in->count; i++)
        y[i] = (float)((x[i] - means[i % n]) / sqrt(squares[i % n] / (double)rows + epsilon));
    return OPSPEC_OK;
}
