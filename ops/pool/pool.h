#pragma once

#include "operator/window.h"

// Works out the windows of `max_pool` or `average_pool`, or refuses the case.
bool pool_read(Inference *call, Window *window);

void max_pool_expose(const Problem *problem, int slot, uint64_t key);
RowKinds max_pool_row_kinds(const Problem *problem);
void max_pool_forward(Reference *reference);
void max_pool_backward(Reference *reference);

// These serve `global_average_pool` too.
void average_pool_forward(Reference *reference);
void average_pool_backward(Reference *reference);
double pool_scratch(const Problem *problem, int threads);
