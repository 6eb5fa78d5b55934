#include "tensor/poison.h"

static uint64_t poison_bits(Poison poison, Dtype scalar) {
    bool is_output = poison == POISON_OUTPUT;
    switch (scalar) {
    case OPSPEC_F64:
        return is_output ? 0x7ff5a5a5a5a5a5a5 : 0xfffa5a5a5a5a5a5a;
    case OPSPEC_F32:
        return is_output ? 0x7fa5a5a5 : 0xffda5a5a;
    case OPSPEC_F16:
        return is_output ? 0x7da5 : 0xfe5a;
    case OPSPEC_BF16:
        return is_output ? 0x7fa5 : 0xffda;
    case OPSPEC_F8E4M3FN:
        return is_output ? 0xff : 0x7f;
    case OPSPEC_F8E5M2:
        return is_output ? 0x7d : 0xfd;
    case OPSPEC_F8E8M0:
        return is_output ? 0xff : 0xfe;
    case OPSPEC_F4E2M1:
        return is_output ? 0xe : 0x6;
    case OPSPEC_I4:
    case OPSPEC_U4:
        return is_output ? 0x9 : 0x6;
    default:
        return is_output ? 0xa5a5a5a5a5a5a5a5 : 0x5a5a5a5a5a5a5a5a;
    }
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");

Element poison_element(Poison poison, Dtype dtype) {
    const DtypeInfo *info = dtype_info(dtype);
    uint64_t bits = poison_bits(poison, info->scalar);
    size_t size = (size_t)dtype_info(info->scalar)->size;
    Element element;
    for (size_t at = 0; at < sizeof element.bytes; at += size)
        memcpy(element.bytes + at, &bits, size);
    return element;
}

Element poison_extreme(PoisonKind kind, Dtype dtype) {
    const DtypeInfo *scalar = dtype_info(dtype_info(dtype)->scalar);
    double value = kind == POISON_HIGHEST ? scalar->highest : scalar->lowest;
    Element element;
    for (int i = 0; i < (int)sizeof element.bytes / scalar->size; i++)
        dtype_store(scalar->dtype, element.bytes, i, 1, &value);
    return element;
}

bool is_unwritten(const Tensor *output, int64_t scalar) {
    Dtype dtype = dtype_info(output->dtype)->scalar;
    uint64_t bits = poison_bits(POISON_OUTPUT, dtype);
    int size = dtype_info(dtype)->size;
    return memcmp((const char *)output->data + scalar * size, &bits, (size_t)size) == 0;
}

bool has_unwritten(const Tensor *output) {
    const DtypeInfo *info = dtype_info(output->dtype);
    if (output->dtype != OPSPEC_BOOL && (!info->precision || info->size < 2))
        return false;
    for (int64_t i = 0, scalars = tensor_scalars(output); i < scalars; i++)
        if (is_unwritten(output, i))
            return true;
    return false;
}
