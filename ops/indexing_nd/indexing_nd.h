// gather_nd and scatter_nd: each row of `indices` names a slice of x by its first axes.
#pragma once

#include "operator/operator.h"

enum { X, INDICES, UPDATES };

typedef struct Slices {
    const Tensor *indices;
    const int64_t *sizes; // of the axes of x that a row indexes
    int first_axis, depth;
    int64_t rows, rows_a_batch;
    int64_t choices; // the slices that a row can name
    int64_t size;    // the elements of one
} Slices;

Slices slices_of(const Problem *problem);

// Whether it is a scatter in which no two rows may name one slice.
static inline bool replaces_slices(const Attr *attrs) {
    return opspec_find(attrs, "reduction") && attrs_text_is(attrs, "reduction", "none");
}

void indexing_nd_expose(const Problem *problem, int slot, uint64_t key);
const char *indexing_nd_refuse(const Problem *problem, Arena *arena);
void gather_nd_reference(Reference *reference);
void scatter_nd_reference(Reference *reference);
