// `expect: {batch_invariant: ...}`: which axes count the rows, and the case with other numbers of
// them. lane/invariance.c runs those.
#pragma once

#include "spec/reader.h"

enum { NO_BATCH_AXIS = -1, MOST_BATCH_SIZES = 40 };

typedef struct BatchAxes {
    int64_t rows;
    const int *axes; // one an operand, counted from the front, or NO_BATCH_AXIS
    Strings entries; // as a spec would write them: "a: 0"

    // The other sizes to run, from 1 upwards.
    int64_t sizes[MOST_BATCH_SIZES];
    int size_count;
} BatchAxes;

// NULL after an error, and for a case that has empty outputs or no valid shapes.
const BatchAxes *batch_read(Reader *reader, const Node *map);

// The case with so many rows, in layouts like its own. Tensors with a batch axis have no data yet.
// NULL if a shape or layout cannot have that many, which is never so for one of `sizes`.
Case *batch_case(const Case *test_case, const BatchAxes *batch, int64_t rows, Arena *arena);
