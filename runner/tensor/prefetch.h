// Has memory fetch scalars while the processor works on others. By itself it would wait at the
// start of every page.
#pragma once

#include "base/pages.h"
#include "tensor/tensor.h"

// Those past the tensor's end are left out.
static inline void tensor_prefetch(const Tensor *tensor, int64_t first, int64_t count) {
    int64_t size = dtype_info(dtype_info(tensor->dtype)->scalar)->size;
    int64_t end = MIN(first + count, tensor_scalars(tensor)) * size;
    for (int64_t at = first * size; at < end; at += CACHE_LINE)
        __builtin_prefetch((const char *)tensor->data + at, 0, 2);
}
