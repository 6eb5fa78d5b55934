#include "fault.h"

// Where element number `flat`, counted row-major, lies.
static int64_t place(const opspec_tensor *tensor, int64_t flat) {
    int64_t offset = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        offset += flat % tensor->shape[axis] * tensor->strides[axis];
        flat /= tensor->shape[axis];
    }
    return offset;
}

OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED, .options = "fault") {
    float *x = call->in[0]->data;
    float *volatile y = fault(call, "segfault") ? NULL : call->out[0]->data;
    volatile bool spin = fault(call, "endless-loop");
    while (spin)
        continue;

    int64_t count = call->in[0]->count;
    if (fault(call, "output-unwritten"))
        count = 0;
    if (fault(call, "last-element-unwritten"))
        count--;
    bool dense = fault(call, "strides-ignored");
    for (int64_t i = 0; i < count; i++) {
        float value = x[dense ? i : place(call->in[0], i)];
        y[place(call->out[0], i)] = value < 0 ? 0 : value;
    }

    if (fault(call, "one-past-the-end"))
        y[count] = 0;
    if (fault(call, "one-before-the-start"))
        y[-1] = 0;
    if (fault(call, "input-changed"))
        x[count / 2] = -x[count / 2];
    return OPSPEC_OK;
}
