// Reading tensors of indices, and saying what is wrong with them, for `refuse_data`.
#pragma once

#include "tensor/tensor.h"

static inline int64_t index_at(const Tensor *indices, int64_t element) {
    int64_t index;
    dtype_load_integers(indices->dtype, indices->data, element, 1, &index);
    return index;
}

// As in "indices[2, 0]".
const char *element_name(const Tensor *tensor, int64_t element, Arena *arena);

// Says that an element is out of range for `count` of `what`, such as "rows of x".
const char *index_out_of_range(const Tensor *indices, int64_t element, int64_t count,
                               const char *what, Arena *arena);

// NULL if the offsets are absent, or start at 0, never fall, and end at the length of that axis.
const char *offsets_fault(const Tensor *offsets, const Tensor *of, int axis, Arena *arena);
