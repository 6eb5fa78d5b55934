// What the emulator's own files share.
#pragma once

#include <stdbool.h>

#include "ops/backends/cuda_emu/include/cuda_runtime_api.h"

// What memory holds before a kernel writes it: NaN in every real type.
enum { JUNK = 0xff };

// Keeps an error for cudaGetLastError(), and gives it back.
cudaError_t raise_error(cudaError_t error);

// Device memory faults unless a kernel is running, as it would in a GPU's host.
void expose_memory(bool is_exposed);

// A thread that can be left and taken up again. Starts as {0}, which also serves the real thread.
typedef struct Fiber {
    void *registers[5];
    char *stack;
} Fiber;

// Runs `to`, which begins with `body` the first time, until something switches back to `from`.
void fiber_switch(Fiber *from, Fiber *to, void (*body)(void));
