#include "operator/implementation.h"

const Implementation torch_cuda_implementation = {
    .name = "torch-cuda",
    .summary = "PyTorch on a GPU",
    .device = DEVICE_GPU,
    .on_request = true,
    .module = "python/python.so",
    .how_to_get = "this version of opspec does not have it yet",
};
