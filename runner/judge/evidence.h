// All that a failed check saw, element by element. Checks keep none of this while they judge, so
// it costs a second pass of the reference, and only after a failure.
#pragma once

#include "judge/check.h"
#include "result/result.h"

struct Evidence {
    const Check *check;
    int64_t count; // scalars in each array
    double *expected, *below, *above;
    bool *is_wrong;
    int64_t longest_sum; // the most terms of any sum
};

// What evidence_gather() allocates for a scalar.
enum { EVIDENCE_BYTES = 3 * sizeof(double) + sizeof(bool) };

// Runs `failed` again. False if the deadline passes first.
bool evidence_gather(const Problem *problem, const Precision *precision, const Check *failed,
                     double deadline, Arena *arena, Evidence *evidence);

// Draws where the wrong elements lie. Its `output` is NULL if no single element is wrong.
ErrorMap evidence_map(const Evidence *evidence, Arena *arena);

// Whether `failed` would pass under another precision. `bounds`, unless it is NULL, gets how far
// above the right value each of the first BOUNDS_KEPT scalars could then be.
bool passes_with(const Problem *problem, const Precision *precision, const Check *failed,
                 double deadline, Arena *arena, double *bounds);
