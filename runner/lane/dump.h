// --dump: a failure's tensors, as files that NumPy loads.
#pragma once

#include "judge/evidence.h"
#include "spec/case.h"

// Writes the inputs, the outputs if there are any, and what `evidence` holds if it is not NULL,
// into a folder of the result's own under `parent`. Appends a line on where they are, or why not.
void dump_failure(const char *parent, const Result *result, const Case *test_case,
                  const Tensor *outputs, const Evidence *evidence, Arena *arena, Text *line);
