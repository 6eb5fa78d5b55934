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
    if (mode == CUDNN_ACTIVATION_SWISH)
        (void)CUDNN_TRY(task, cudnnSetActivationDescriptorSwishBeta, activation, coefficient);
    Described x = cudnn_describe(task, call->in[0]);
    Described y = cudnn_describe(task, view_forward_output(task));
    CUDNN_LAUNCH(task, cudnnActivationForward, activation, x.alpha, x.descriptor, x.data, y.beta,
                 y.descriptor, y.data);
    if (!call->backward)
        return;
    Described dy = cudnn_describe(task, call->dy[0]), dx = cudnn_describe(task, call->out[0]);
    CUDNN_LAUNCH(task, cudnnActivationBackward, activation, x.alpha, y.descriptor, y.data,
                 dy.descriptor, dy.data, x.descriptor, x.data, dx.beta, dx.descriptor, dx.data);
}

static double ceiling_of_clip(Task *task) {
    const opspec_attr *low = opspec_find(task->call->attrs, "min");
    const opspec_attr *high = opspec_find(task->call->attrs, "max");
    bool is_clipped_relu = low && high && low->reals[0] == 0 && high->reals[0] > 0;
    task_require(task, is_clipped_relu, "cuDNN clips only from 0 to a max above it");
    return is_clipped_relu ? high->reals[0] : 0;
}

#define ACTIVATION(op, mode, coefficient)                                                          \
    CUDNN_BOTH_WAYS(op, OPSPEC_INPLACE, activate(task, CUDNN_ACTIVATION_##mode, coefficient))

ACTIVATION(relu, RELU, 0)
ACTIVATION(tanh, TANH, 0)
ACTIVATION(sigmoid, SIGMOID, 0)
ACTIVATION(elu, ELU, opspec_real(task->call, "alpha"))
ACTIVATION(swish, SWISH, opspec_real(task->call, "alpha"))
ACTIVATION(clip, CLIPPED_RELU, ceiling_of_clip(task))
