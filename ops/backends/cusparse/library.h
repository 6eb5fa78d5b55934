// Calling cuSPARSE, and its descriptors of matrices, which the task owns.
#pragma once

#include <cusparse.h>

#include "ops/backends/nvidia/view.h"

#define CUSPARSE_KERNEL(op)                                                                        \
    NVIDIA_KERNEL(op, DTYPES_FLOAT | DTYPES_COMPLEX, OPSPEC_MIXED_TYPES | OPSPEC_WRITE_ADD)

extern cusparseHandle_t cusparse_handle;

bool cusparse_check(Task *task, const char *function, cusparseStatus_t status);

// Calls a function, unless the task was refused; gives task_ok().
#define CUSPARSE_TRY(task, function, ...)                                                          \
    (task_ok(task) && cusparse_check(task, #function, function(__VA_ARGS__)))

cusparseSpMatDescr_t cusparse_sparse(Task *task, View matrix);
cusparseDnMatDescr_t cusparse_dense(Task *task, View matrix);

bool cusparse_is_at_least(int major, int minor);
