#pragma once

#include "operator/reference.h"

enum { X, SCALE, ZERO_POINT };

// The type that an attribute names, or 0 if it is absent.
static inline Dtype dtype_attr(const Attr *attrs, const char *name) {
    const Attr *attr = opspec_find(attrs, name);
    return attr ? dtype_parse(attr->text) : 0;
}

// Whether a scale or zero point is one for the whole tensor.
static inline bool is_single(const Tensor *tensor) {
    return tensor->shape.rank <= 1 && tensor_count(tensor) == 1;
}

void cast_forward(Reference *reference);
void quantize_forward(Reference *reference);
void dequantize_forward(Reference *reference);

void cast_expose(const Problem *problem, int slot, uint64_t key);
void quantize_expose(const Problem *problem, int slot, uint64_t key);
void dequantize_expose(const Problem *problem, int slot, uint64_t key);
