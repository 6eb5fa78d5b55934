#include "ops/backends/cuda/device.h"

int cuda_status(opspec_call *call, const char *what, cudaError_t error) {
    if (error == cudaSuccess)
        return OPSPEC_OK;
    char words[OPSPEC_MESSAGE_SIZE];
    opspec_cuda_describe(error, words);
    int status = error == cudaErrorMemoryAllocation ? OPSPEC_OUT_OF_MEMORY : OPSPEC_FAILED;
    return opspec_refuse(call, status, "%s: %s", what, words);
}
