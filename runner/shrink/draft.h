// A case that stands alone and can be edited: no matrix, no rules, and its data at hand.
#pragma once

#include "spec/case.h"

typedef struct DraftTensor {
    Tensor tensor; // has data if a kernel reads it
    Role role;
    int slot;
    const char *layout; // as a spec writes it
    int shares;         // as in Operand
    bool write_add;
} DraftTensor;

typedef struct Draft {
    const Operator *op;
    bool backward, is_invalid;
    const Attr *attrs;
    DraftTensor *tensors; // in the order of a case's operands
    int tensor_count;
    Step *steps; // without their `b`, which is among the tensors
    int step_count;

    const Implementation *implementation;
    const char *baseline; // NULL for the reference
    const Attr *options;
    double timeout;
    const char *judging;    // its `tolerance`, `precision` and `finite` lines
    const char *expecting;  // the entries of `expect` but for the outputs; may be empty
    const Tensor *expected; // NULL, or one an output slot, with data where there is an expectation
    uint64_t seed;
} Draft;

// Whether a spec gives this tensor's shape, which is otherwise inferred.
static inline bool draft_writes_shape(const Draft *draft, const DraftTensor *tensor) {
    return tensor->role == ROLE_INPUT || tensor->role == ROLE_STEP || !draft->op->infer;
}

// Copies all that it needs of a case whose inputs have their data.
Draft draft_of(const Case *test_case, const Implementation *implementation,
               const Settings *settings, uint64_t seed, Arena *arena);

// A draft whose tensors and steps can be edited without changing the original's.
Draft draft_copy(const Draft *draft, Arena *arena);

// Takes out a tensor, and renumbers what refers to those after it. False if another shares it.
bool draft_remove_tensor(Draft *draft, int index);

// The elements that a kernel reads, in all.
int64_t draft_size(const Draft *draft);

// Which end of each axis a smaller tensor keeps.
typedef enum Crop { CROP_KEEP_FRONT, CROP_KEEP_BACK } Crop;

// The part of `from` that has `shape`. It has no data if there is no such part.
Tensor tensor_crop(const Tensor *from, const Shape *shape, Crop crop, Arena *arena);
