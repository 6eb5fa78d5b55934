// What the `cuda` kernels share on the host. The first refusal or error sticks and makes every
// later launch do nothing, so no step needs a check.
#pragma once

#include "ops/backends/cuda/device.h"
#include "ops/backends/cuda/element.cuh"

struct Job {
    opspec_call *call;
    Dtype types; // of all the call's tensors
    Arithmetic arithmetic;
    int status;
    struct Scratch *scratch;
};

// Refuses what no kernel here can run, else runs `body`, waits, and frees what it allocated.
int cuda_run(opspec_call *call, void (*body)(Job &job));

// Heads the body of a kernel, which gets `job`.
#define CUDA_KERNEL(op, types)                                                                     \
    static void cuda_##op(Job &job);                                                               \
    OPSPEC_KERNEL(op, .dtypes = (opspec_dtype)(types),                                             \
                  .takes = OPSPEC_STRIDED | OPSPEC_BLOCKED | OPSPEC_UNALIGNED |                    \
                           OPSPEC_MIXED_TYPES | OPSPEC_WRITE_ADD | OPSPEC_INPLACE | OPSPEC_POST) { \
        return cuda_run(call, cuda_##op);                                                          \
    }                                                                                              \
    static void cuda_##op(Job &job)

void job_refuse(Job &job, int status, const char *why);
void job_check(Job &job, const char *what, cudaError_t error);

// Refuses a mix of integers that no type can add.
void job_needs_sums(Job &job);

bool job_is_deterministic(const Job &job);
void job_name_kernel(Job &job, const char *name);

// Memory that lasts as long as the job: zeroed, or on the device a copy of `host` if that is given.
void *job_host_bytes(Job &job, size_t bytes);
void *job_device_bytes(Job &job, size_t bytes, const void *host);

template <typename T> T *job_host(Job &job, int64_t count) {
    return (T *)job_host_bytes(job, (size_t)count * sizeof(T));
}

template <typename T> T *job_device(Job &job, int64_t count, const T *host = nullptr) {
    return (T *)job_device_bytes(job, (size_t)count * sizeof(T), host);
}

// The tensor, or a copy if an output is in its memory. Take all before writing any output.
opspec_tensor job_input(Job &job, const opspec_tensor *tensor);

Output job_output(Job &job, const opspec_tensor *tensor);
