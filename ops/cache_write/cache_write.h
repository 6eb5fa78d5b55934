#pragma once

#include "operator/operator.h"

enum { CACHE, X, SLOTS };
enum { SKIPPED = -1 };

static inline int64_t cache_slot_count(const Problem *problem) {
    return shape_product(&problem->in[CACHE]->shape, 0, 2);
}

void cache_write_expose(const Problem *problem, int slot, uint64_t key);
RowKinds cache_write_row_kinds(const Problem *problem);

const char *cache_write_refuse(const Problem *problem, Arena *arena);
double cache_write_scratch(const Problem *problem, int threads);
void cache_write_forward(Reference *reference);
