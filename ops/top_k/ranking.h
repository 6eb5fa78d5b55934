// The order of the elements of each row, which both directions start from.
#pragma once

#include "operator/rows.h"

// An element of a row, with a key that is less the better the element is.
typedef struct Candidate {
    uint64_t key;
    int64_t index;
} Candidate;

typedef struct Ranking {
    const Tensor *x;
    RowGrid grid, chosen; // the rows of x and of y
    bool is_largest, is_sorted;
    const Model *model;
    bool y_is_plain; // nothing was done to the values after they were chosen
    int64_t *best;   // the usual `indices`
} Ranking;

Ranking ranking_of(const Problem *problem);

static inline int64_t row_element(const RowGrid *grid, int64_t row, int64_t index) {
    return row_start(grid, row) + index * grid->inner;
}

// Orders any real type exactly, with NaN as the greatest and the two zeros equal.
uint64_t order_key(const Tensor *x, int64_t scalar);
uint64_t real_key(double value);

// Element number `index` of the row that begins at `start`.
Candidate candidate_at(const Ranking *ranking, int64_t start, int64_t index);
// By key, and equal keys by index.
void sort_candidates(Candidate *candidates, int64_t count);

// Sorts the best k of a row, and all that tie with the last of them, to the front of `list`, which
// has room for the row. Gives their number. Most of a long row is never sorted.
int64_t rank_row(const Ranking *ranking, int64_t row, Candidate *list);
