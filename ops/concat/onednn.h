// Each of `concat` and `split` is the other's gradient. Both work along the attribute `axis`.
#pragma once

#include "ops/backends/onednn/task.h"

// Joins `parts` in the first output.
void onednn_concat(Task *task, opspec_tensor *const *parts, int count);

// Cuts `whole` into parts like `shapes`, and stores those that have a place in `parts`.
void onednn_split(Task *task, opspec_tensor *whole, opspec_tensor *const *shapes,
                  opspec_tensor *const *parts, int count);
