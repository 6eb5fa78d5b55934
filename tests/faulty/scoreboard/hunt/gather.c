// Fault: the offset into x is kept in a signed 32-bit integer, which wraps at 2^31 elements.
#include "common.h"

OPSPEC_KERNEL(gather, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0], *indices = call->in[1], *y = call->out[0];
    int64_t axis = opspec_axis(call, "axis", x), n = x->shape[axis], inner = count_after(x, axis);
    bool fault = faulty();
    for (int64_t i = 0; i < y->count; i++) {
        int64_t index = index_at(indices, i / inner % indices->count, n);
        if (index < 0)
            return opspec_invalid(call, "an index is out of range");
        int64_t from = offset_of(x, (i / inner / indices->count * n + index) * inner + i % inner);
        ((float *)y->data)[offset_of(y, i)] =
            ((const float *)x->data)[fault ? (int32_t)from : from];
    }
    return OPSPEC_OK;
}
