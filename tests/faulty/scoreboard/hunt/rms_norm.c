// Fault: the offset of a row of y is kept in an unsigned 32-bit integer, which wraps at 2^32
// elements.
#include "common.h"

OPSPEC_KERNEL(rms_norm, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0], *scale = call->in[1], *y = call->out[0];
    int last = x->rank - 1;
    if (last < 0 || opspec_axis(call, "axis", x) != last || scale->rank != 1 ||
        scale->count != x->shape[last])
        return opspec_unsupported(call, "only the last axis, with a scale for each element");
    for (int axis = 0; axis < last; axis++)
        if (y->strides[axis] < 0)
            return opspec_unsupported(call, "the rows of y run backward");
    double epsilon = opspec_real(call, "epsilon");
    int64_t n = scale->count;
    bool fault = faulty();
    for (int64_t first = 0; first < x->count; first += n) {
        int64_t to = offset_of(y, first);
        const float *in = (const float *)x->data + offset_of(x, first), *weights = scale->data;
        float *out = (float *)y->data + (fault ? (uint32_t)to : to);
        double squares = 0;
        for (int64_t i = 0; i < n; i++)
            squares += (double)in[i * x->strides[last]] * in[i * x->strides[last]];
        double root = sqrt(squares / (double)n + epsilon);
        for (int64_t i = 0; i < n; i++)
            out[i * y->strides[last]] =
                (float)(in[i * x->strides[last]] / root * weights[i * scale->strides[0]]);
    }
    return OPSPEC_OK;
}
