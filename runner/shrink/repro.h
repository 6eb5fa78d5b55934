// A reproducer: a case that stands alone and can be edited, with no matrix, no rules, and its data.
#pragma once

#include "spec/case.h"

// How a spec generates a tensor's data.
typedef struct ReproFill {
    Fill fill;                      // FILL_STANDARD if that is left to the operator
    bool is_permutation, is_by_row; // of a FILL_DISTINCT
    bool is_example, is_positive;   // as in Recipe
} ReproFill;

typedef struct ReproTensor {
    Tensor tensor; // has data if a kernel reads it
    Role role;
    int slot;
    const char *layout; // as a spec writes it
    int shares;         // as in Operand
    bool write_add, is_scratch;
    bool is_far; // its offsets do not fit 31 bits
    ReproFill fill;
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

    bool is_generated;        // its spec has fills and the seed in place of the data
    bool has_inferred_shapes; // as in Case
    int seed_count;           // above 1 if its spec is to try so many seeds
    const char *earlier;      // NULL, or the documents of the cases call-1 and so on, to run first
    int earlier_count;
} Repro;

// Whether a spec gives this tensor's shape, which is otherwise inferred.
static inline bool repro_writes_shape(const Repro *repro, const ReproTensor *tensor) {
    bool is_inferred = repro->op->infer || (repro->is_generated && repro->has_inferred_shapes);
    return tensor->role == ROLE_INPUT || tensor->role == ROLE_STEP || !is_inferred;
}

static inline bool attr_names_axes(const Attr *attr) {
    return words_have("axis axes dim dims perm", attr->name);
}

// Copies all that it needs of a case, and the data that its tensors have.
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
