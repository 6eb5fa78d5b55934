// Runs a kernel many times on one set of buffers, for --bench.
#pragma once

#include "worker/binding.h"

// The buffers must be filled, and on the GPU if there is one. It leaves them as it found them, so
// that one more run gives outputs to judge. Gives the status of the first run that was not OK.
int stopwatch_time(Binding *binding, const opspec_kernel *kernel, Arena *arena, Timing *timing);
