// Freivalds' test: shows that a large product of whole numbers is right without computing it. The
// results are added up along one axis with random weights, modulo 2^64, and the operator works out
// the same sums from its inputs. docs/numerics.md has the argument.
#pragma once

#include "operator/operator.h"

// Whether the reference would find each of these versions of the output exactly right, with no
// allowance for rounding. False says nothing: the reference must then decide.
bool checksums_prove(const Problem *problem, const Precision *precision, uint64_t key,
                     const Tensor *const *outputs, int count);

// --- For an operator's `checksum`. It reads its inputs only through these, which note whether
// they are small whole numbers. ---

// The inputs: the two factors, and what is added.
enum { CHECKSUM_FIRST, CHECKSUM_SECOND, CHECKSUM_ADDEND, CHECKSUM_INPUTS };

// Scalars seen as [outer, length, inner], to be added up along the middle axis.
typedef struct AxisView {
    int64_t outer, length, inner;
} AxisView;

// For the operator's use.
typedef struct Tally {
    const uint64_t *weights; // [length]
    uint64_t *sums;          // [outer, inner] zeros, to be made into those of the right output
    Arena *arena;
} Tally;

// Weighs the outputs. False if they cannot be proved, or if such an axis gains nothing.
bool checksums_begin(Checksums *checksums, AxisView of_output, Tally *tally);

// The second factor, which is blocks of this form, weighed as the output is. Each result must take
// its factors from one place on the middle axis of one block, and none of them twice.
const uint64_t *checksums_weigh_second(Checksums *checksums, AxisView block);

// Adds to `sums`, [outer, inner], the weighted scalars of an input from `first` on.
void checksums_add(Checksums *checksums, int slot, int64_t first, AxisView fold,
                   const uint64_t *weights, uint64_t *sums);

// Several threads may call this at once.
void checksums_load(Checksums *checksums, int slot, int64_t first, int64_t count, int32_t *values);
