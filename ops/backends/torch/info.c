#include "operator/implementation.h"

const Implementation torch_implementation = {
    .name = "torch",
    .summary = "PyTorch on the CPU",
    .on_request = true,
    .module = "python/python.so",
    .how_to_get = "this version of opspec does not have it yet",
};
