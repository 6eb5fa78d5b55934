// Copies 4-bit elements between any layouts. The option `slip` makes it do more than that.
#include <opspec/kernel.h>

static unsigned get(const opspec_tensor *tensor, int64_t offset) {
    return ((const uint8_t *)tensor->data)[offset >> 1] >> (offset & 1) * 4 & 15U;
}

static void put(const opspec_tensor *tensor, int64_t offset, unsigned bits) {
    uint8_t *byte = (uint8_t *)tensor->data + (offset >> 1);
    *byte = (uint8_t)(offset & 1 ? (*byte & 0x0fU) | bits << 4 : (*byte & 0xf0U) | bits);
}

static int64_t offset_of(const opspec_tensor *tensor, int64_t element) {
    int64_t offset = 0;
    for (int axis = tensor->rank - 1; axis >= 0; element /= tensor->shape[axis--])
        offset += opspec_axis_offset(tensor, axis, element % tensor->shape[axis]);
    return offset;
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_I4 | OPSPEC_U4 | OPSPEC_F4E2M1,
              .takes = OPSPEC_STRIDED | OPSPEC_BLOCKED, .options = "slip") {
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    const opspec_attr *slip = opspec_find(call->options, "slip");
    for (int64_t i = 0; i < x->count; i++)
        put(y, offset_of(y, i), get(x, offset_of(x, i)));
    if (slip)
        put(y, slip->ints[0], 0);
    return OPSPEC_OK;
}

// Shows which half comes first.
OPSPEC_KERNEL(cast, .dtypes = OPSPEC_U4 | OPSPEC_U8, .takes = OPSPEC_MIXED_TYPES) {
    for (int64_t i = 0; i < call->in[0]->count; i++)
        ((uint8_t *)call->out[0]->data)[i] = (uint8_t)get(call->in[0], i);
    return OPSPEC_OK;
}
