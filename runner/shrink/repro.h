// A reproducer: a case that stands alone and can be edited, with no matrix, no rules, and its data.
#pragma once

#include "spec/case.h"

typedef struct ReproTensor {
    Tensor tensor; // has data if a kernel reads it
    Role role;
    int slot;
    const char *layout; // as a spec writes it
    int shares;         // as in Operand
    bool write_add, is_scratch;
} ReproTensor;

typedef struct Repro {
    const Operator *op;
    bool backward, is_invalid;
    const Attr *attrs;
    ReproTensor *tensors; // in the order of a case's operands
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
} Repro;

// Whether a spec gives this tensor's shape, which is otherwise inferred.
static inline bool repro_writes_shape(const Repro *repro, const ReproTensor *tensor) {
    return tensor->role == ROLE_INPUT || tensor->role == ROLE_STEP || !repro->op->infer;
}

// Copies all that it needs of a case whose inputs have their data.
Repro repro_of(const Case *test_case, const Implementation *implementation,
               const Settings *settings, uint64_t seed, Arena *arena);

// A reproducer whose tensors and steps can be edited without changing the original's.
Repro repro_copy(const Repro *repro, Arena *arena);

// Takes out a tensor, and renumbers what refers to those after it. False if another shares it.
bool repro_remove_tensor(Repro *repro, int index);

// The elements that a kernel reads, in all.
int64_t repro_size(const Repro *repro);

// Which end of each axis a smaller tensor keeps.
typedef enum Crop { CROP_KEEP_FRONT, CROP_KEEP_BACK } Crop;

// The part of `from` that has `shape`. It has no data if there is no such part.
Tensor tensor_crop(const Tensor *from, const Shape *shape, Crop crop, Arena *arena);
