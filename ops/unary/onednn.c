#include "ops/backends/onednn/task.h"

ONEDNN_KERNEL(identity) {
    opspec_tensor *x = task->call->in[0];
    onednn_reorder(task, x, onednn_desc(task, x), task->call->out[0]);
}

ONEDNN_KERNEL(identity_backward) {
    opspec_tensor *dy = task->call->dy[0];
    onednn_reorder(task, dy, onednn_desc(task, dy), task->call->out[0]);
}

static void eltwise_forward(Task *task) {
    opspec_tensor *x = task->call->in[0], *y = task->call->out[0];
    Eltwise eltwise = onednn_eltwise(task, task->call->op);
    Desc src = onednn_desc(task, x), dst = onednn_open_desc(task, y);
    dnnl_primitive_attr_t attr = onednn_attr(task, y, y->rank);
    ONEDNN_STAGE(task, dnnl_eltwise_forward_primitive_desc_create, dnnl_forward_inference,
                 eltwise.algorithm, src, dst, eltwise.alpha, eltwise.beta, attr);
    onednn_bind(task, DNNL_ARG_SRC, x);
    onednn_bind(task, DNNL_ARG_DST, y);
    onednn_bind_steps(task);
}

static void eltwise_backward(Task *task) {
    opspec_tensor *x = task->call->in[0], *dy = task->call->dy[0], *dx = task->call->out[0];
    Eltwise eltwise = onednn_eltwise(task, task->call->op);
    Desc src = onednn_desc(task, x);
    Desc diff_dst = onednn_open_desc(task, dy), diff_src = onednn_open_desc(task, dx);
    dnnl_primitive_attr_t attr = onednn_attr(task, dx, dx->rank);
    ONEDNN_HELPER_STAGE(task, dnnl_eltwise_forward_primitive_desc_create, dnnl_forward_training,
                        eltwise.algorithm, src, src, eltwise.alpha, eltwise.beta, NULL);
    const_dnnl_primitive_desc_t hint = onednn_pd(task);
    ONEDNN_STAGE(task, dnnl_eltwise_backward_primitive_desc_create, eltwise.algorithm, diff_src,
                 diff_dst, src, eltwise.alpha, eltwise.beta, hint, attr);
    onednn_bind(task, DNNL_ARG_SRC, x);
    onednn_bind(task, DNNL_ARG_DIFF_DST, dy);
    onednn_bind(task, DNNL_ARG_DIFF_SRC, dx);
}

ONEDNN_KERNEL(relu) {
    eltwise_forward(task);
}

ONEDNN_KERNEL(relu_backward) {
    eltwise_backward(task);
}
