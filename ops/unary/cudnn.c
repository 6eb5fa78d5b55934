#include "ops/backends/cudnn/library.h"

static void transform(Task *task, View from, View to) {
    Described x = cudnn_describe(task, from), y = cudnn_describe(task, to);
    // It is not documented which of the two types the factors follow.
    task_require(task, (from->dtype == OPSPEC_F64) == (to->dtype == OPSPEC_F64),
                 "cuDNN does not convert to or from f64");
    CUDNN_LAUNCH(task, cudnnTransformTensor, x.alpha, x.descriptor, x.data, y.beta, y.descriptor,
                 y.data);
}

CUDNN_KERNEL(identity, OPSPEC_MIXED_TYPES) {
    if (task_require_valid(task))
        transform(task, task->call->in[0], task->call->out[0]);
}

CUDNN_KERNEL(identity_backward, OPSPEC_MIXED_TYPES) {
    transform(task, task->call->dy[0], task->call->out[0]);
}

CUDNN_DESCRIPTOR(Activation)

// The gradient reads the forward pass's output, so that runs first, as it does in training.
static void activate(Task *task, cudnnActivationMode_t mode, double coefficient) {
    const opspec_call *call = task->call;
    task_require_valid(task);
    cudnnActivationDescriptor_t activation = new_Activation(task);
    (void)CUDNN_TRY(task, cudnnSetActivationDescriptor, activation, mode, CUDNN_PROPAGATE_NAN,
                    coefficient);
    Described x = cudnn_describe(task, call->in[0]);
    Described y =
        cudnn_describe(task, call->backward ? view_scratch_like(task, call->dy[0]) : call->out[0]);
    CUDNN_LAUNCH(task, cudnnActivationForward, activation, x.alpha, x.descriptor, x.data, y.beta,
                 y.descriptor, y.data);
    if (!call->backward)
        return;
    Described dy = cudnn_describe(task, call->dy[0]), dx = cudnn_describe(task, call->out[0]);
    CUDNN_LAUNCH(task, cudnnActivationBackward, activation, x.alpha, y.descriptor, y.data,
                 dy.descriptor, dy.data, x.descriptor, x.data, dx.beta, dx.descriptor, dx.data);
}

#define ACTIVATION(op, mode, coefficient)                                                          \
    CUDNN_KERNEL(op, OPSPEC_INPLACE) {                                                             \
        activate(task, mode, coefficient);                                                         \
    }                                                                                              \
    CUDNN_KERNEL(op##_backward, 0) {                                                               \
        activate(task, mode, coefficient);                                                         \
    }

ACTIVATION(relu, CUDNN_ACTIVATION_RELU, 0)
