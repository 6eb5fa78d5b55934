// `sample`: a fixed subset of a matrix, found without walking the whole product.
#pragma once

#include "spec/template.h"

// Where number `index` goes in one fixed shuffle of the numbers below `size`. Specs rely on a
// sample staying the same, so this must never change.
int64_t shuffled(int64_t index, int64_t size);

// The first combinations in that order that the case keeps, at most template->sample of them, in
// `numbers`. Each one tried is taken from `budget`; false if that runs out.
bool sample_draw(Store *store, const Template *template, int64_t *budget, int64_t **numbers,
                 int64_t *count);
