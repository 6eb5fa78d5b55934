#include "ops/backends/onednn/task.h"

// A reorder from a sub-memory.
ONEDNN_KERNEL(slice) {
    opspec_call *call = task->call;
    opspec_tensor *x = call->in[0], *y = call->out[0];
    if (!onednn_require(task, !call->invalid, "oneDNN has no call that checks a slice's arguments"))
        return;
    const opspec_attr *starts = opspec_find(call->attrs, "starts");
    const opspec_attr *axes = opspec_find(call->attrs, "axes");
    const opspec_attr *steps = opspec_find(call->attrs, "steps");
    dnnl_dims_t offsets = {0};
    for (int64_t i = 0; i < starts->count; i++) {
        onednn_require(task, !steps || steps->ints[i] == 1, "a sub-memory has no steps");
        int64_t axis = axes ? (axes->ints[i] + x->rank) % x->rank : i, size = x->shape[axis];
        int64_t start = starts->ints[i];
        offsets[axis] = start < 0 ? MAX(start + size, 0) : MIN(start, size);
    }
    onednn_reorder(task, x, onednn_part_desc(task, onednn_desc(task, x), y, offsets), y);
}
