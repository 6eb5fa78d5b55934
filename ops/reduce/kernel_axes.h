// Which axes a reduction folds, as the adapters read its attributes. The reference has its own
// reading.
#pragma once

#include <stdbool.h>

#include <opspec/kernel.h>

static inline bool reduce_folds_axis(const opspec_call *call, int axis) {
    const opspec_attr *axes = opspec_find(call->attrs, "axes");
    if (!axes || axes->count == 0)
        return !opspec_find(call->attrs, "noop_with_empty_axes")->ints[0];
    for (int64_t i = 0; i < axes->count; i++)
        if (axes->ints[i] == axis || axes->ints[i] == axis - call->in[0]->rank)
            return true;
    return false;
}
