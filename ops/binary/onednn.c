#include "ops/backends/onednn/task.h"

// An invalid case has no output shape. This one adds no fault of its own to those of the inputs.
static Desc likeliest_output(Task *task, const opspec_tensor *a, const opspec_tensor *b) {
    int64_t shape[OPSPEC_MAX_RANK];
    for (int axis = 0; axis < a->rank; axis++)
        shape[axis] = MAX(a->shape[axis], b->shape[axis]);
    return onednn_any_desc(task, a->rank, shape, a->dtype);
}

static void binary_forward(Task *task) {
    opspec_call *call = task->call;
    int rank = MAX(call->in[0]->rank, call->in[1]->rank);
    opspec_tensor a = onednn_widen(call->in[0], 0, rank), b = onednn_widen(call->in[1], 0, rank);
    opspec_tensor *y = call->out[0];
    dnnl_alg_kind_t algorithm = onednn_binary(task, call->op);
    Desc src0 = onednn_desc(task, &a), src1 = onednn_open_desc(task, &b);
    Desc dst = call->invalid ? likeliest_output(task, &a, &b) : onednn_open_desc(task, y);
    dnnl_primitive_attr_t attr = onednn_attr(task, y, rank);
    ONEDNN_STAGE(task, dnnl_binary_primitive_desc_create, algorithm, src0, src1, dst, attr);
    onednn_bind(task, DNNL_ARG_SRC_0, call->in[0]);
    onednn_bind(task, DNNL_ARG_SRC_1, call->in[1]);
    onednn_bind(task, DNNL_ARG_DST, y);
    onednn_bind_steps(task);
}

ONEDNN_KERNEL(add) {
    binary_forward(task);
}
