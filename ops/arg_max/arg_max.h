#pragma once

#include "operator/rows.h"

typedef struct Search {
    const Tensor *x;
    RowGrid grid;
    bool prefers_last;
    int sign; // -1 for arg_min
    const Model *model;
} Search;

Search search_of(const Problem *problem);

// The index that wins a row. `context` is a Search.
int64_t search_row(const void *context, int64_t row);

void arg_max_expose(const Problem *problem, int slot, uint64_t key);
RowKinds arg_max_row_kinds(const Problem *problem);
void arg_max_forward(Reference *reference);
