#include "ops/backends/cublas/library.h"

static View oriented(Task *task, View matrix, const char *flag) {
    return matrix && opspec_int(task->call, flag) ? view_swap(task, matrix, 0, 1) : matrix;
}

// The library's c is its output too, so y first becomes c.
CUBLAS_KERNEL(gemm) {
    opspec_call *call = task->call;
    View c = call->in[2], y = call->out[0];
    double alpha = opspec_real(call, "alpha"), beta = opspec_real(call, "beta");
    task_require(task, y->dtype & DTYPES_FLOAT || (alpha == 1 && !c),
                 "cuBLAS neither scales integers by reals nor broadcasts them");
    if (!task_require_valid(task))
        return;
    if (c && y->write_add)
        task_require_partial_results(task, y->dtype);
    if (c)
        cublas_spread(task, y->write_add ? beta : 1, c, y);
    cublas_multiply(task, alpha, oriented(task, call->in[0], "transA"),
                    oriented(task, call->in[1], "transB"), c && !y->write_add ? beta : y->write_add,
                    y);
}

CUBLAS_KERNEL(gemm_backward) {
    opspec_call *call = task->call;
    cublas_multiply_backward(
        task, opspec_real(call, "alpha"), oriented(task, call->in[0], "transA"),
        oriented(task, call->in[1], "transB"), call->dy[0], oriented(task, call->out[0], "transA"),
        oriented(task, call->out[1], "transB"));
    if (call->out[2])
        cublas_spread(task, opspec_real(call, "beta"), call->dy[0], call->out[2]);
}
