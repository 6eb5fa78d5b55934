// The part of the CUDA runtime that the emulator has, under the toolkit's names. Valid as C too.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define OPSPEC_EMULATED 1

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorLaunchTimeout = 702,
    cudaErrorLaunchFailure = 719,
} cudaError_t;

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3,
} cudaMemcpyKind;

cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void *memory, int byte, size_t bytes);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);

// The rest is what cuda_runtime.h and its neighbours are made of.

typedef struct uint3 {
    unsigned x, y, z;
} uint3;

extern uint3 threadIdx, blockIdx, blockDim, gridDim;

typedef struct EmulatorLaunch {
    uint3 grid, block;
    size_t dynamic_bytes;
    void (*thread)(const void *arguments);
    const void *arguments;
    const void *shared; // any `__shared__` variable of the kernel's module
} EmulatorLaunch;

// What a thread takes from a meeting of its warp. Its vote is whether its value is not 0.
typedef struct EmulatorMeeting {
    uint64_t value;
    unsigned ayes, noes;
} EmulatorMeeting;

void emulator_shuffle(uint64_t seed);
void emulator_launch(const EmulatorLaunch *launch);
void *emulator_dynamic_shared(void);
int emulator_lane(void);
EmulatorMeeting emulator_meet_warp(unsigned mask, uint64_t value, int source_lane);
int emulator_meet_block(int vote); // gives the number of votes that are not 0
void emulator_trap(void);

uint16_t emulator_narrow(uint32_t dtype, double value);
float emulator_widen(uint32_t dtype, uint16_t bits);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
