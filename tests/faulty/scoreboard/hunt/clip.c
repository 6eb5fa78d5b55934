// Fault: the flat loop is taken whenever x and y have no gaps, even if their axes lie in different
// orders.
#include "common.h"

static bool gapless(const opspec_tensor *tensor) {
    int64_t last = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] > 1 && tensor->strides[axis] <= 0)
            return false;
        last += (tensor->shape[axis] - 1) * tensor->strides[axis];
    }
    return last == tensor->count - 1;
}

static double limit(const opspec_call *call, const char *name, double absent) {
    const opspec_attr *attr = opspec_find(call->attrs, name);
    return attr ? attr->reals[0] : absent;
}

OPSPEC_KERNEL(clip, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    if (x->count == 0)
        return OPSPEC_OK;
    double low = limit(call, "min", -INFINITY), high = limit(call, "max", INFINITY);
    if (isnan(low) || isnan(high))
        return opspec_unsupported(call, "a limit is NaN");
    bool alike = memcmp(x->strides, y->strides, x->rank * sizeof *x->strides) == 0;
    bool flat = gapless(x) && gapless(y) && (alike || faulty());
    for (int64_t i = 0; i < x->count; i++) {
        double v = ((const float *)x->data)[flat ? i : offset_of(x, i)];
        v = v < low ? low : v;
        ((float *)y->data)[flat ? i : offset_of(y, i)] = (float)(v > high ? high : v);
    }
    return OPSPEC_OK;
}
