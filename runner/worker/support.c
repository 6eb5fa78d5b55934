#include "worker/support.h"

#include "base/words.h"
#include "tensor/packing.h"
#include "worker/buffer.h"

static bool takes(const opspec_kernel *kernel, uint32_t need, const char *subject,
                  const char *complaint, Text *why) {
    if (!(kernel->takes & need))
        text_format(why, "%s %s", subject, complaint);
    return kernel->takes & need;
}

static bool takes_layout(const opspec_kernel *kernel, const Operand *operand, Text *why) {
    const Tensor *tensor = &operand->tensor;
    const Layout *layout = &operand->layout;
    if (layout->block_count)
        return takes(kernel, OPSPEC_BLOCKED, tensor->name, "is blocked (see OPSPEC_BLOCKED)", why);
    if (!layout_is_contiguous(layout, &tensor->shape))
        return takes(kernel, OPSPEC_STRIDED, tensor->name, "is not contiguous (see OPSPEC_STRIDED)",
                     why);
    if (operand_is_unaligned(operand))
        return takes(kernel, OPSPEC_UNALIGNED | OPSPEC_STRIDED, tensor->name,
                     "is not aligned (see OPSPEC_UNALIGNED)", why);
    return true;
}

static bool takes_write(const opspec_kernel *kernel, const Operand *operand, Text *why) {
    const char *name = operand->tensor.name;
    if (operand->write_add &&
        !takes(kernel, OPSPEC_WRITE_ADD, name, "is to be added to (see OPSPEC_WRITE_ADD)", why))
        return false;
    return operand->role != ROLE_OUTPUT || operand->shares == NOT_SHARED ||
           takes(kernel, OPSPEC_INPLACE, name, "is written in place (see OPSPEC_INPLACE)", why);
}

static bool is_listed(const char *names, const char *name) {
    return names && words_have(names, name);
}

static bool takes_packing(const opspec_kernel *kernel, const Operand *operand, Text *why) {
    const char *name = packing_name(operand->layout.packing);
    if (!name || is_listed(kernel->packings, name))
        return true;
    text_format(why, "%s is packed as %s (see .packings)", operand->tensor.name, name);
    return false;
}

static bool takes_type(const opspec_kernel *kernel, Dtype dtype) {
    return kernel->dtypes & dtype || is_listed(kernel->dtype_names, dtype_name(dtype)) ||
           (!kernel->dtypes && !kernel->dtype_names);
}

static bool takes_types(const opspec_kernel *kernel, const Request *request, Text *why) {
    Dtype seen = 0;
    for (int i = 0; i < request->operand_count; i++) {
        const Tensor *tensor = &request->operands[i].tensor;
        if (request->operands[i].fixed_type)
            continue;
        if (!takes_type(kernel, tensor->dtype)) {
            text_format(why, "the kernel does not take %s", dtype_name(tensor->dtype));
            return false;
        }
        seen |= tensor->dtype;
    }
    return __builtin_popcount(seen) <= 1 || takes(kernel, OPSPEC_MIXED_TYPES, "the tensors",
                                                  "differ in type (see OPSPEC_MIXED_TYPES)", why);
}

bool kernel_supports(const opspec_kernel *kernel, const Request *request, Text *why) {
    for (int i = 0; i < request->operand_count; i++)
        if (!takes_packing(kernel, &request->operands[i], why))
            return false;
    if (!takes_types(kernel, request, why))
        return false;
    for (int i = 0; i < request->operand_count; i++)
        if (!takes_layout(kernel, &request->operands[i], why) ||
            !takes_write(kernel, &request->operands[i], why))
            return false;
    return !request->step_count ||
           takes(kernel, OPSPEC_POST, "the case", "has fused steps (see OPSPEC_POST)", why);
}
