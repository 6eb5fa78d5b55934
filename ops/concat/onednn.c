#include "ops/backends/onednn/task.h"

ONEDNN_KERNEL(concat) {
    opspec_call *call = task->call;
    opspec_tensor *y = call->out[0];
    Desc *sources = ARENA_NEW(&task->arena, Desc, call->in_count);
    for (int i = 0; i < call->in_count; i++) {
        onednn_require(task, call->invalid || call->in[i]->dtype == call->in[0]->dtype,
                       "oneDNN's concat takes inputs of one type");
        sources[i] = onednn_desc(task, call->in[i]);
    }
    int axis = onednn_axis(task, call->in[0]);
    Desc dst = call->invalid ? NULL : onednn_open_desc(task, y);
    dnnl_primitive_attr_t attr = onednn_attr(task, y, y->rank);
    ONEDNN_STAGE(task, dnnl_concat_primitive_desc_create, dst, call->in_count, axis, sources, attr);
    for (int i = 0; i < call->in_count; i++)
        onednn_bind(task, DNNL_ARG_MULTIPLE_SRC + i, call->in[i]);
    onednn_bind(task, DNNL_ARG_DST, y);
}

// The library has no primitive for it: frameworks reorder from a sub-memory for each input.
ONEDNN_KERNEL(concat_backward) {
    opspec_call *call = task->call;
    if (!onednn_require(task, !call->invalid, "oneDNN has no call that checks a split's arguments"))
        return;
    int axis = onednn_axis(task, call->in[0]);
    Desc whole = onednn_desc(task, call->dy[0]);
    dnnl_dims_t dims = {0}, offsets = {0};
    for (int i = 0; i < call->in_count; i++) {
        memcpy(dims, call->in[i]->shape, sizeof call->in[i]->shape);
        dnnl_memory_desc_t part = NULL;
        if (call->out[i] &&
            ONEDNN_TRY(task, dnnl_memory_desc_create_submemory, &part, whole, dims, offsets))
            onednn_reorder(task, call->dy[0], onednn_keep_desc(task, part), call->out[i]);
        offsets[axis] += dims[axis];
    }
}
