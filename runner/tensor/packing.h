// Layouts that no strides or blocks can describe, such as those of quantised checkpoints. A kernel
// gets the words that they are stored in, as a contiguous tensor of another shape and type.
#pragma once

#include "tensor/operand.h"

// The one with this name in any letter case, or PACKING_NONE.
Packing packing_parse(const char *name);

// NULL for PACKING_NONE.
const char *packing_name(Packing packing);

// How many rows share a scale in a layout whose blocks hold their scales, or else 0.
int packing_block_rows(Packing packing);

// Some blocks hold their scales too. Those of `b` are the input `b_scale`. NULL if there is none.
const Tensor *packing_find_scales(const Operand *operands, int count, int index);

// `scales` may be NULL. If they do not fit, `why` says what would.
bool packing_fits(Packing packing, const Tensor *tensor, const Tensor *scales, Text *why);

// These are for tensors that fit.
size_t packing_bytes(Packing packing, const Tensor *tensor);
Tensor packing_store(Packing packing, const Tensor *tensor, const Tensor *scales, Arena *arena);
