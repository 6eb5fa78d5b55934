// What an operator's `forward` and `backward` work with: the problem, the error model, and the way
// to hand over results. Most leave the last to a driver: map.h, move.h, terms.h, rows.h, choice.h.
#pragma once

#include "operator/model.h"
#include "operator/operator.h"
#include "operator/tile.h"

typedef struct Emitter Emitter;

struct Reference {
    const Problem *problem;
    const Attr *attrs;        // the problem's
    Tensor **in, **dy, **out; // likewise
    Model model;
    Arena *arena;

    // Whether every input and dy is random, so that the rounding errors of a sum partly cancel.
    bool is_random;

    // The most terms of any sum so far in this part of the work. A kernel may start such a sum
    // from an output's old contents, which are then rounded as often.
    int64_t longest_sum;

    Emitter *emitter;
    double deadline;
    int64_t work; // since the last look at the clock
    bool has_expired;
};

enum { WORK_BETWEEN_CLOCKS = 1 << 18 };

// Counts `work`, in rough elements. Once this is true, a reference should return.
bool reference_expired(Reference *reference, int64_t work);

// Scratch that is not zeroed, and lasts as long as the reference runs.
#define REFERENCE_SCRATCH(reference, type, count)                                                  \
    ((type *)arena_bulk((reference)->arena, sizeof(type) * (size_t)(count)))

// Hands over a run of any length, in any order, with bounds as estimate.h has them. It is copied.
// Short runs that follow each other are joined, and every inexact bound gains `model.flush`.
void reference_emit(Reference *reference, Tile run);

// Hands over one scalar.
void reference_put(Reference *reference, int output, int64_t scalar, Estimate estimate);

// Hands over one scalar that is 0 / 0, which some kernels make 0.
void reference_put_zero_or_nan(Reference *reference, int output, int64_t scalar);

// Hands over a run of `integers`, which wrap in `type` and then saturate to the output's.
void reference_emit_integers(Reference *reference, Tile run, Dtype type);

// Hands over a whole output of exact zeros.
void reference_emit_zeros(Reference *reference, int output);

// Likewise every output: the gradients when dy is empty.
static inline void reference_emit_all_zeros(Reference *reference) {
    for (int i = 0; i < reference->problem->out_count; i++)
        if (reference->out[i])
            reference_emit_zeros(reference, i);
}

static inline bool dtype_is_whole(Dtype dtype) {
    return dtype & (DTYPES_INTEGER | OPSPEC_BOOL);
}

// The type that exact arithmetic on a set of types wraps in: the only one, else 64 bits. It is 0 if
// one is not an integer, or if no type holds them all: then the arithmetic is real.
static inline Dtype integer_type_for(Dtype dtypes) {
    if (dtypes & ~(Dtype)(DTYPES_INTEGER | OPSPEC_BOOL))
        return 0;
    if (__builtin_popcount(dtypes) == 1)
        return dtypes;
    if (dtypes & OPSPEC_U64)
        return dtypes & DTYPES_SIGNED ? 0 : OPSPEC_U64;
    return OPSPEC_I64;
}

// The types of the fused steps' operands, as a set.
Dtype step_dtypes(const Problem *problem);

// integer_type_for() the inputs, the steps' operands and the first output. It is 0 going backward.
Dtype reference_integer_type(const Reference *reference);
