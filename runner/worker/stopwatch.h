// The worker's part in --bench. A DUTY_TIMED request warms the kernel up on old data, and then
// times one call on new data in the same buffers. That call's outputs go to the lane, to be judged.
#pragma once

#include "worker/binding.h"

// Takes both sets of data from the channel. Precedes buffer_fill().
void stopwatch_receive(Binding *binding, Channel *channel, Arena *arena);

// The buffers must be filled, and on the GPU if there is one. Sets the reply's `seconds` and
// `is_timed_in_part`, and gives the status of the first call that was not OK.
int stopwatch_run(const opspec_kernel *kernel, Reply *reply);

// After buffer_collect(): copies the outputs out of the kernel's reach, and fails the call if they
// have changed since it returned.
int stopwatch_seal_outputs(int status, Arena *arena);

// For a module that times itself, during a call. A second start replaces the first, and so times a
// part of the call. A stop without a start does nothing.
void stopwatch_start(void);
void stopwatch_stop(void);

// After a stop: what passes until the next one is added to the time.
void stopwatch_resume(void);

// Likewise: puts back what the kernel may have written, so that it can run again.
void stopwatch_restore(void);
