// `sample`: a fixed subset of a matrix, found without walking the whole product.
#pragma once

#include "spec/template.h"

// The first combinations of one fixed shuffle that the case keeps, at most template->sample of
// them, in `numbers`. Each one tried is taken from `budget`; false if that runs out.
bool sample_draw(Store *store, const Template *template, int64_t *budget, int64_t **numbers,
                 int64_t *count);
