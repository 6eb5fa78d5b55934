#include "ops/backends/onednn/task.h"

static Desc sparse_desc(Task *task, const opspec_tensor *a) {
    dnnl_memory_desc_t desc = NULL;
#if ONEDNN_AT_LEAST(9)
    dnnl_dims_t dims = {a->shape[0], a->shape[1]};
    dnnl_data_type_t type = onednn_type(task, a->dtype);
    int64_t count = a->sparse->values->count;
    if (a->sparse->format == OPSPEC_CSR)
        (void)ONEDNN_TRY(task, dnnl_memory_desc_create_with_csr_encoding, &desc, 2, dims, type,
                         count, dnnl_s32, dnnl_s32);
    else if (onednn_require(task, a->sparse->sorted, "oneDNN needs COO entries in order"))
        (void)ONEDNN_TRY(task, dnnl_memory_desc_create_with_coo_encoding, &desc, 2, dims, type,
                         count, dnnl_s32);
#else
    onednn_require(task, false, "a sparse %s needs oneDNN 3.9", a->name);
#endif
    return onednn_keep_desc(task, desc);
}

ONEDNN_KERNEL(sparse_matmul) {
    opspec_call *call = task->call;
    opspec_tensor *a = call->in[0], *b = call->in[1], *y = call->out[0];
    bool adjoint_b = opspec_int(call, "adjoint_b") != 0;
    onednn_require(task, !opspec_int(call, "adjoint_a"), "oneDNN cannot transpose a sparse matrix");
    if (!onednn_require(task, a->rank == 2 && b->rank == 2, "oneDNN takes two matrices"))
        return;
    b->any_layout = false; // it stays as it is, and the descriptor may be of its transpose

    Desc src = sparse_desc(task, a), weights = onednn_desc(task, b);
    if (adjoint_b)
        weights = onednn_permuted_desc(task, weights, (const int[]){1, 0});
    int64_t shape[] = {a->shape[0], b->shape[!adjoint_b]};
    Desc dst = call->invalid ? onednn_any_desc(task, 2, shape, b->dtype) : onednn_desc(task, y);
    dnnl_primitive_attr_t attr = onednn_attr(task, y, 2);
    ONEDNN_STAGE(task, dnnl_matmul_primitive_desc_create, src, weights, NULL, dst, attr);
    onednn_bind(task, DNNL_ARG_SRC, a);
    onednn_bind(task, DNNL_ARG_WEIGHTS, b);
    onednn_bind(task, DNNL_ARG_DST, y);
    onednn_bind_steps(task);
}
