// A fused add and RMSNorm over the rows of a matrix.
#include <math.h>

#include <opspec/kernel.h>

static float *at(const opspec_tensor *matrix, int64_t row, int64_t column) {
    return (float *)matrix->data + opspec_offset(matrix, (int64_t[OPSPEC_MAX_RANK]){row, column});
}

OPSPEC_KERNEL(add_rms_norm, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED | OPSPEC_INPLACE) {
    const opspec_tensor *x = call->in[0], *residual = call->in[1], *weight = call->in[2];
    const opspec_tensor *y = call->out[0], *total = call->out[1];
    float epsilon = (float)opspec_real(call, "epsilon");
    int64_t width = x->shape[1];
    for (int64_t row = 0; row < x->shape[0]; row++) {
        float squares = 0;
        for (int64_t i = 0; i < width; i++) {
            float sum = *at(total, row, i) = *at(x, row, i) + *at(residual, row, i);
            squares += sum * sum;
        }
        float scale = 1 / sqrtf(squares / (float)width + epsilon);
        for (int64_t i = 0; i < width; i++)
            *at(y, row, i) = *at(total, row, i) * scale * *at(weight, i, 0);
    }
    return OPSPEC_OK;
}
