// Plain kernels on bytes, for tensors of over 2^31 elements. `spoils` names an offset to get wrong.
#include <opspec/kernel.h>

enum { TYPES = OPSPEC_U8 | OPSPEC_I8 | OPSPEC_BOOL };

static int64_t spoilt(const opspec_call *call) {
    const opspec_attr *option = opspec_find(call->options, "spoils");
    return option ? option->ints[0] : -1;
}

static int finish(const opspec_call *call) {
    if (spoilt(call) >= 0)
        ((uint8_t *)call->out[0]->data)[spoilt(call)] ^= 1;
    return OPSPEC_OK;
}

OPSPEC_KERNEL(relu, .dtypes = OPSPEC_I8, .options = "spoils") {
    const int8_t *x = call->in[0]->data;
    int8_t *y = call->out[0]->data;
    for (int64_t i = 0, count = call->in[0]->count; i < count; i++)
        y[i] = (int8_t)(x[i] > 0 ? x[i] : 0);
    return finish(call);
}

// Along the first axis.
OPSPEC_KERNEL(concat, .dtypes = TYPES, .options = "spoils") {
    char *y = call->out[0]->data;
    for (int i = 0; i < call->in_count; y += call->in[i++]->count)
        memcpy(y, call->in[i]->data, (size_t)call->in[i]->count);
    return finish(call);
}

// These two take a vector, and with `spoils` look at no more than so many elements.
static int64_t place_of_largest(const opspec_call *call) {
    const uint8_t *x = call->in[0]->data;
    int64_t best = 0, count = spoilt(call) < 0 ? call->in[0]->count : spoilt(call);
    for (int64_t i = 0; i < count; i++)
        best = x[i] > x[best] ? i : best;
    return best;
}

OPSPEC_KERNEL(reduce_max, .dtypes = OPSPEC_U8, .options = "spoils") {
    *(uint8_t *)call->out[0]->data = ((const uint8_t *)call->in[0]->data)[place_of_largest(call)];
    return OPSPEC_OK;
}

OPSPEC_KERNEL(arg_max, .dtypes = OPSPEC_U8, .options = "spoils") {
    *(int64_t *)call->out[0]->data = place_of_largest(call);
    return OPSPEC_OK;
}
