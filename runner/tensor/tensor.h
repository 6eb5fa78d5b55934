// A tensor as the runner holds it: row-major with no gaps, whatever layout a kernel gets.
#pragma once

#include "base/parallel.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

// Where the entries of a sparse matrix stand.
typedef struct Sparse {
    int format; // OPSPEC_COO or OPSPEC_CSR: how a kernel gets it
    int64_t count;
    int32_t *rows, *columns; // one of each an entry, in either format
} Sparse;

typedef struct Tensor {
    const char *name; // with its index: "x[1]", "post[2].b"
    Dtype dtype;
    Shape shape;
    void *data;     // NULL until made. If sparse, one element an entry
    Sparse *sparse; // NULL if dense
    bool is_random; // independent draws of many values, so rounding errors partly cancel
} Tensor;

// The number of elements in `data`.
static inline int64_t tensor_count(const Tensor *tensor) {
    return tensor->sparse ? tensor->sparse->count : shape_count(&tensor->shape);
}

static inline int64_t tensor_scalars(const Tensor *tensor) {
    return tensor_count(tensor) * dtype_info(tensor->dtype)->parts;
}

static inline size_t tensor_bytes(const Tensor *tensor) {
    return (size_t)tensor_count(tensor) * (size_t)dtype_info(tensor->dtype)->size;
}

// A loop over its scalars, whose parts start at multiples of any tile or batch.
static inline Loop tensor_loop(const Tensor *tensor) {
    return (Loop){tensor_scalars(tensor), PARALLEL_GRAIN};
}

static inline double tensor_get(const Tensor *tensor, int64_t scalar) {
    double value;
    dtype_load(tensor->dtype, tensor->data, scalar, 1, &value);
    return value;
}

static inline void tensor_set(Tensor *tensor, int64_t scalar, double value) {
    dtype_store(tensor->dtype, tensor->data, scalar, 1, &value);
}
