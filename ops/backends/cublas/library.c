#include "ops/backends/cublas/library.h"

cublasHandle_t cublas_handle;

bool cublas_check(Task *task, const char *function, cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    int kind = OPSPEC_FAILED;
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH)
        kind = OPSPEC_UNSUPPORTED;
    else if (status == CUBLAS_STATUS_INVALID_VALUE)
        kind = OPSPEC_INVALID_ARGUMENT;
    else if (status == CUBLAS_STATUS_ALLOC_FAILED)
        kind = OPSPEC_OUT_OF_MEMORY;
    return task_fail(task, kind, function, cublasGetStatusName(status),
                     cublasGetStatusString(status));
}
