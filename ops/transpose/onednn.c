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
    Desc permuted = onednn_permuted_desc(task, onednn_desc(task, from), targets);
    onednn_reorder(task, from, permuted, call->out[0]);
}

ONEDNN_KERNEL(transpose) {
    permute(task, task->call->in[0]);
}

ONEDNN_KERNEL(transpose_backward) {
    permute(task, task->call->dy[0]);
}
