#include "ops/backends/cudnn/sampler.h"

static void make_grid(Task *task) {
    opspec_call *call = task->call;
    bool fits = opspec_find(call->attrs, "size")->count == 4 && opspec_int(call, "align_corners");
    task_require_valid(task);
    if (!task_require(task, fits, "cuDNN makes grids of two axes, with the corners aligned"))
        return;
    if (call->backward)
        cudnn_make_grid_backward(task, call->dy[0], call->out[0]);
    else
        cudnn_make_grid(task, call->in[0], call->out[0]);
}

CUDNN_BOTH_WAYS(affine_grid, 0, make_grid(task))
