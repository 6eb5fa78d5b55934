// How a reference hands over its results: a run of one output at a time, so that it never holds
// a whole tensor in f64.
#pragma once

#include "operator/problem.h"

enum { TILE_SIZE = 1024 };

typedef struct Review Review;

typedef struct Tile {
    int output;           // its index in Problem.out
    int64_t first, count; // scalars in row-major order; at most TILE_SIZE

    const double *value; // not rounded to the output's type

    // A correct kernel's result, before it is stored, lies from value - below to value + above.
    // They are one array, unless several answers are right, as at a kink; both are NULL if the
    // value is exact. NaN says that nothing is known: correct kernels may give anything there.
    const double *below, *above;

    // Optional, for an integer output: the exact results, which f64 may not hold.
    const int64_t *integers;

    // Optional, where the result is a choice: whether `answer` is as right as `value` at `scalar`.
    bool (*accepts)(const void *context, int64_t scalar, double answer);
    const void *context;

    Review *review; // optional: the same, where it depends on the other answers

    bool allows_nan; // NaN is as right as the values, under any tolerance
} Tile;

// Puts `values`, or the tile's integers if it has any and `to` is no float, in the tile's place.
static inline void tile_store(const Tile *tile, const double *values, Tensor *to) {
    if (tile->integers && !dtype_info(to->dtype)->precision)
        dtype_store_integers(to->dtype, to->data, tile->first, tile->count, tile->integers);
    else
        dtype_store(to->dtype, to->data, tile->first, tile->count, values);
}

typedef struct Sink {
    void (*take)(struct Sink *sink, const Tile *tile);

    // Optional: a sink for another thread; and the way to take over what it found, in order.
    struct Sink *(*branch)(const struct Sink *sink, Arena *arena);
    void (*join)(struct Sink *sink, const struct Sink *branch);

    int64_t longest_sum; // set by the reference: the most terms that any of its sums had
} Sink;

// Computes every scalar of every output once, fused steps and `write: add` included. Scratch
// memory comes from `arena`. False if it gave up because clock_now() passed `deadline`.
// It computes nothing from data that the operator refuses.
bool reference_run(const Problem *problem, const Precision *precision, double deadline,
                   Arena *arena, Sink *sink);
