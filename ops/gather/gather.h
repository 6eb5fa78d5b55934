#pragma once

#include "operator/operator.h"

// For operators whose inputs begin with x and indices into its axis `axis`, as here and in
// `scatter_elements`.
typedef struct Indexing {
    const Tensor *indices;
    int axis;
    int64_t size; // of that axis
} Indexing;

Indexing indexing_of(const Attr *attrs, Tensor *const *in);

// The shape rule's part: the axis exists, and has elements if there are indices.
bool indexing_infer(Inference *call, Indexing *indexing);

// A valid index, counted from the front.
int64_t indexing_get(const Indexing *indexing, int64_t scalar);

// Stores one, now and then counted from the end.
void indexing_set(const Indexing *indexing, int64_t scalar, int64_t index, uint64_t dice);

// Refuses an index out of range.
const char *indexing_refuse(const Problem *problem, Arena *arena);

void gather_expose(const Problem *problem, int slot, uint64_t key);
void gather_reference(Reference *reference);
