#include "lane/widen.h"

static Dtype wide_type(Dtype dtype) {
    if (!dtype_info(dtype)->precision)
        return dtype;
    return dtype & DTYPES_COMPLEX ? OPSPEC_C128 : OPSPEC_F64;
}

static void widen(Operand *operand, Arena *arena) {
    Tensor *tensor = &operand->tensor, narrow = *tensor;
    operand->layout = layout_contiguous(&tensor->shape);
    tensor->dtype = wide_type(narrow.dtype);
    if (tensor->dtype == narrow.dtype || !narrow.data || operand->shares != NOT_SHARED)
        return;
    tensor->data = arena_bulk(arena, tensor_bytes(tensor));
    dtype_load(narrow.dtype, narrow.data, 0, tensor_scalars(&narrow), tensor->data);
}

Operand *widen_operands(const Case *test_case, const Tensor *outputs, Arena *arena) {
    Operand *operands = ARENA_NEW(arena, Operand, test_case->operand_count);
    for (int i = 0; i < test_case->operand_count; i++) {
        Operand *operand = &operands[i];
        *operand = test_case->operands[i];
        if (outputs && operand->role == ROLE_OUTPUT) {
            operand->tensor.data = outputs[operand->slot].data;
            operand->shares = NOT_SHARED;
            operand->is_seeded = true;
        }
        widen(operand, arena);
    }
    return operands;
}

double widened_memory(const Case *test_case) {
    double bytes = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Tensor *tensor = &test_case->operands[i].tensor;
        bytes += 2 * (double)tensor_count(tensor) * dtype_info(wide_type(tensor->dtype))->size;
    }
    return bytes;
}
