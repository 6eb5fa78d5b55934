#include "fault.h"

OPSPEC_KERNEL(concat, .dtypes = OPSPEC_F32, .takes = OPSPEC_WRITE_ADD, .options = "fault") {
    if (call->invalid && fault(call, "wrong-error-text"))
        return opspec_invalid(call, "the axis is out of range");
    if (call->invalid)
        return opspec_invalid(call, "the inputs differ off the axis");

    const opspec_tensor *y = call->out[0];
    bool add = y->write_add && !fault(call, "overwrite-instead-of-add");
    bool swap = fault(call, "inputs-swapped");
    int64_t rows = 1;
    for (int64_t axis = 0; axis < opspec_axis(call, "axis", y); axis++)
        rows *= y->shape[axis];

    float *to = y->data;
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < call->in_count; i++) {
            const opspec_tensor *x = call->in[swap ? call->in_count - 1 - i : i];
            int64_t length = x->count / rows;
            const float *from = (const float *)x->data + row * length;
            for (int64_t j = 0; j < length; j++, to++)
                *to = add ? *to + from[j] : from[j];
        }
    }
    return OPSPEC_OK;
}
