#include "ops/backends/onednn/task.h"

static Desc factor_desc(Task *task, opspec_tensor *matrix, const char *flag) {
    if (!opspec_int(task->call, flag))
        return onednn_open_desc(task, matrix);
    matrix->any_layout = false; // it stays as it is, since the library sees other axes
    return onednn_permuted_desc(task, onednn_desc(task, matrix), (const int[]){1, 0});
}

// The library's matmul, with alpha as the weights' scale and c as the bias.
ONEDNN_KERNEL(gemm) {
    opspec_call *call = task->call;
    opspec_tensor *a = call->in[0], *b = call->in[1], *y = call->out[0];
    double alpha = opspec_real(call, "alpha"), beta = opspec_real(call, "beta");
    opspec_tensor *c = beta == 0 ? NULL : call->in[2];
    onednn_require(task, !call->invalid, "oneDNN must be told the output's shape");
    onednn_require(task, a->dtype != OPSPEC_I32 && b->dtype != OPSPEC_I32,
                   "oneDNN multiplies no i32");
    if (!onednn_require(task, !c || beta == 1, "oneDNN does not scale a bias"))
        return;
    Desc src = factor_desc(task, a, "transA"), weights = factor_desc(task, b, "transB");
    Desc bias = NULL, dst = onednn_open_desc(task, y);
    if (c) {
        opspec_tensor matrix = onednn_widen(c, 0, 2);
        bias = onednn_desc(task, &matrix);
        c->any_layout = false;
    }
    dnnl_primitive_attr_t attr = onednn_attr(task, y, 2);
    if (alpha != 1)
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_scales_mask, attr, DNNL_ARG_WEIGHTS, 0);
    ONEDNN_STAGE(task, dnnl_matmul_primitive_desc_create, src, weights, bias, dst, attr);
    onednn_bind(task, DNNL_ARG_SRC, a);
    if (b->any_layout && b->dtype & DTYPES_INTEGER) // the layout may hold sums of its own
        onednn_bind_reordered(task, DNNL_ARG_WEIGHTS, b, onednn_desc(task, b));
    else
        onednn_bind(task, DNNL_ARG_WEIGHTS, b);
    if (c)
        onednn_bind(task, DNNL_ARG_BIAS, c);
    if (alpha != 1)
        onednn_bind_number(task, DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, (float)alpha);
    onednn_bind(task, DNNL_ARG_DST, y);
    onednn_bind_steps(task);
}
