#include "ops/backends/cudnn/library.h"

// Adds the inputs to y one by one. Written in place, y starts out as one of them.
CUDNN_KERNEL(sum, OPSPEC_INPLACE) {
    const opspec_call *call = task->call;
    if (!task_require(task, call->in_count > 0, "cuDNN has no sum of nothing"))
        return;
    int rank = 0, held = -1;
    for (int i = 0; i < call->in_count; i++) {
        rank = MAX(rank, call->in[i]->rank);
        if (view_same_memory(call->in[i], call->out[0])) {
            task_require(task, held < 0, "cuDNN cannot add y to itself");
            held = i;
        }
    }
    View y = view_result(task, call->out[0], rank, view_widen(task, call->in[0], 0, rank)->shape);
    if (call->in_count + y->write_add > 2)
        task_require_partial_results(task, y->dtype);
    for (int i = 0; i < call->in_count; i++)
        if (i != held)
            cudnn_add(task, view_widen(task, call->in[i], 0, rank), y,
                      i == 0 && held < 0 && !y->write_add);
}
