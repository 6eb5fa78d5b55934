#include "ops/concat/onednn.h"

ONEDNN_KERNEL(split) {
    opspec_call *call = task->call;
    onednn_require(task, !call->post, "steps would apply to every part");
    onednn_split(task, call->in[0], call->out, call->out, call->out_count);
}

ONEDNN_KERNEL(split_backward) {
    opspec_call *call = task->call;
    if (onednn_require(task, !call->invalid, "an invalid case has no dy to join"))
        onednn_concat(task, call->dy, call->dy_count);
}
