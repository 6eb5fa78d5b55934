#include "ops/backends/cudnn/library.h"

#include <limits.h>

cudnnHandle_t cudnn_handle;

static int status_for(cudnnStatus_t status) {
    switch (status) {
    case CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED:
    case CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED:
        return OPSPEC_OUT_OF_MEMORY;
    // No case can cause these, so they must not pass for a skip or an expected refusal.
    case CUDNN_STATUS_BAD_PARAM_NULL_POINTER:
    case CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED:
    case CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE:
    case CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE:
        return OPSPEC_FAILED;
    default:
        break;
    }
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_BAD_PARAM)
        return OPSPEC_INVALID_ARGUMENT;
    return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED ? OPSPEC_UNSUPPORTED
                                                                       : OPSPEC_FAILED;
}

bool cudnn_check(Task *task, const char *function, cudnnStatus_t status) {
    // Reading clears the text, which a call may also leave when it succeeds.
    char detail[1024];
    detail[0] = '\0';
    cudnnGetLastErrorString(detail, sizeof detail);
    return status == CUDNN_STATUS_SUCCESS ||
           task_fail(task, status_for(status), function, cudnnGetErrorString(status), detail);
}

bool cudnn_may_launch(Task *task, const char *function) {
    return task->is_running &&
           (task_has_card || task_fail(task, OPSPEC_FAILED, function, "there is no handle", ""));
}

cudnnDataType_t cudnn_type(Task *task, Dtype dtype) {
    switch (dtype) {
    case OPSPEC_F64:
        return CUDNN_DATA_DOUBLE;
    case OPSPEC_F16:
        return CUDNN_DATA_HALF;
    case OPSPEC_BF16:
        return CUDNN_DATA_BFLOAT16;
    default:
        task_require(task, dtype == OPSPEC_F32, "cuDNN has no %s here", dtype_name(dtype));
        return CUDNN_DATA_FLOAT;
    }
}

cudnnDataType_t cudnn_compute_type(Dtype dtype) {
    return dtype == OPSPEC_F64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}

const int *cudnn_ints(Task *task, int count, const int64_t *values) {
    int *ints = ARENA_NEW(&task->pass, int, count + 1);
    for (int i = 0; i < count; i++)
        if (task_require(task, values[i] >= INT_MIN && values[i] <= INT_MAX,
                         "cuDNN takes sizes and strides as int, and %lld is none",
                         (long long)values[i]))
            ints[i] = (int)values[i];
    return ints;
}

void cudnn_require_distinct_elements(Task *task, View tensor) {
    for (int axis = 0; axis < tensor->rank && tensor->count; axis++) {
        int64_t stride = tensor->strides[axis], reach_below = 0;
        for (int other = 0; other < tensor->rank; other++)
            if (other != axis && tensor->strides[other] <= stride)
                reach_below += (tensor->shape[other] - 1) * tensor->strides[other];
        task_require(task, tensor->shape[axis] == 1 || stride > MAX(reach_below, 0),
                     "the strides of %s are negative or overlap", tensor->name);
    }
}

CUDNN_DESCRIPTOR(Tensor)

Described cudnn_describe(Task *task, View tensor) {
    View wide = view_widen(task, tensor, 0, 4);
    cudnn_require_distinct_elements(task, wide);
    cudnnDataType_t type = cudnn_type(task, wide->dtype);
    const int *shape = cudnn_ints(task, wide->rank, wide->shape);
    const int *strides = cudnn_ints(task, wide->rank, wide->strides);
    cudnnTensorDescriptor_t descriptor = new_Tensor(task);
    (void)CUDNN_TRY(task, cudnnSetTensorNdDescriptor, descriptor, type, wide->rank, shape, strides);
    return (Described){descriptor, tensor->data, task_factor(task, tensor->dtype, 1),
                       task_beta(task, tensor)};
}

void cudnn_add(Task *task, View x, View y, bool replaces) {
    Described from = cudnn_describe(task, x), to = cudnn_describe(task, y);
    CUDNN_LAUNCH(task, cudnnAddTensor, from.alpha, from.descriptor, from.data,
                 task_factor(task, y->dtype, replaces ? 0 : 1), to.descriptor, to.data);
}
