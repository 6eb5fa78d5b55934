#include "worker/support.h"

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

static bool takes_types(const opspec_kernel *kernel, const Request *request, Text *why) {
    Dtype seen = 0;
    for (int i = 0; i < request->operand_count; i++) {
        const Tensor *tensor = &request->operands[i].tensor;
        if (request->operands[i].fixed_type)
            continue;
        if (kernel->dtypes && !(kernel->dtypes & tensor->dtype)) {
            text_format(why, "the kernel does not take %s", dtype_name(tensor->dtype));
            return false;
        }
        seen |= tensor->dtype;
    }
    return __builtin_popcount(seen) <= 1 || takes(kernel, OPSPEC_MIXED_TYPES, "the tensors",
                                                  "differ in type (see OPSPEC_MIXED_TYPES)", why);
}

bool kernel_supports(const opspec_kernel *kernel, const Request *request, Text *why) {
    if (!takes_types(kernel, request, why))
        return false;
    for (int i = 0; i < request->operand_count; i++)
        if (!takes_layout(kernel, &request->operands[i], why) ||
            !takes_write(kernel, &request->operands[i], why))
            return false;
    return !request->step_count ||
           takes(kernel, OPSPEC_POST, "the case", "has fused steps (see OPSPEC_POST)", why);
}
