#include <math.h>

#include "fault.h"

OPSPEC_KERNEL(allclose, .dtypes = OPSPEC_F64 | OPSPEC_BOOL, .takes = OPSPEC_MIXED_TYPES,
              .options = "fault") {
    const double *a = call->in[0]->data, *b = call->in[1]->data;
    if (memcmp(call->in[0]->shape, call->in[1]->shape, sizeof call->in[0]->shape) != 0)
        return opspec_unsupported(call, "no broadcasting");
    int64_t count = call->in[0]->count;
    double rtol = opspec_real(call, "rtol"), atol = opspec_real(call, "atol");
    if (fault(call, "rtol-held-in-f32"))
        rtol = (float)rtol;
    if (fault(call, "only-the-first-1024") && count > 1024)
        count = 1024;

    bool close = true;
    for (int64_t i = 0; i < count; i++)
        close = close && fabs(a[i] - b[i]) <= atol + rtol * fabs(b[i]);
    *(uint8_t *)call->out[0]->data = close;
    return OPSPEC_OK;
}
