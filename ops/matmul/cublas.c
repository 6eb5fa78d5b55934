#include "ops/backends/cublas/library.h"

// A vector on the left is a row, one on the right a column, and the product lacks that axis.
static View as_left(Task *task, View a) {
    return a ? view_widen(task, a, 0, 2) : NULL;
}

static View as_right(Task *task, View b) {
    return b ? view_widen(task, b, 1, 2) : NULL;
}

static View as_product(Task *task, View y) {
    if (task->call->in[1]->rank == 1)
        y = view_widen(task, y, y->rank, y->rank + 1);
    return task->call->in[0]->rank == 1 ? view_widen(task, y, y->rank - 1, y->rank + 1) : y;
}

CUBLAS_KERNEL(matmul) {
    const opspec_call *call = task->call;
    if (task_require_valid(task))
        cublas_multiply(task, 1, as_left(task, call->in[0]), as_right(task, call->in[1]),
                        call->out[0]->write_add, as_product(task, call->out[0]));
}

CUBLAS_KERNEL(matmul_backward) {
    const opspec_call *call = task->call;
    cublas_multiply_backward(task, 1, as_left(task, call->in[0]), as_right(task, call->in[1]),
                             as_product(task, call->dy[0]), as_left(task, call->out[0]),
                             as_right(task, call->out[1]));
}
