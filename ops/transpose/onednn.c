#include "ops/backends/onednn/task.h"

// A reorder that reads `from` through permuted axes.
static void permute(Task *task, opspec_tensor *from) {
    const opspec_call *call = task->call;
    if (!onednn_require(task, !call->invalid, "oneDNN cannot be given a perm of another length"))
        return;
    const opspec_attr *perm = opspec_find(call->attrs, "perm");
    int targets[OPSPEC_MAX_RANK] = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        int source = perm ? (int)perm->ints[axis] : from->rank - 1 - axis;
        targets[call->backward ? axis : source] = call->backward ? source : axis;
    }
    Desc plain = onednn_desc(task, from);
    dnnl_memory_desc_t permuted = NULL;
    if (ONEDNN_TRY(task, dnnl_memory_desc_permute_axes, &permuted, plain, targets))
        onednn_reorder(task, from, onednn_keep_desc(task, permuted), call->out[0]);
}

ONEDNN_KERNEL(transpose) {
    permute(task, task->call->in[0]);
}

ONEDNN_KERNEL(transpose_backward) {
    permute(task, task->call->dy[0]);
}
