#include <limits.h>

#include "ops/backends/cudnn/window.h"

CUDNN_DESCRIPTOR(LRN)

// The library's window and its division of alpha by the size are the operator's.
static void normalise(Task *task) {
    opspec_call *call = task->call;
    int64_t size = opspec_int(call, "size");
    task_require(task, size >= 0 && size <= UINT_MAX, "cuDNN takes the size as an unsigned int");
    cudnnLRNDescriptor_t lrn = new_LRN(task);
    (void)CUDNN_TRY(task, cudnnSetLRNDescriptor, lrn, (unsigned)size, opspec_real(call, "alpha"),
                    opspec_real(call, "beta"), opspec_real(call, "bias"));
    task_require_valid(task);
    Described x = cudnn_describe_images(task, call->in[0]);
    Described y = cudnn_describe_images(task, view_forward_output(task));
    CUDNN_LAUNCH(task, cudnnLRNCrossChannelForward, lrn, CUDNN_LRN_CROSS_CHANNEL_DIM1, x.alpha,
                 x.descriptor, x.data, y.beta, y.descriptor, y.data);
    if (!call->backward)
        return;
    Described dy = cudnn_describe_images(task, call->dy[0]);
    Described dx = cudnn_describe_images(task, call->out[0]);
    CUDNN_LAUNCH(task, cudnnLRNCrossChannelBackward, lrn, CUDNN_LRN_CROSS_CHANNEL_DIM1, x.alpha,
                 y.descriptor, y.data, dy.descriptor, dy.data, x.descriptor, x.data, dx.beta,
                 dx.descriptor, dx.data);
}

CUDNN_BOTH_WAYS(lrn, 0, normalise(task))
