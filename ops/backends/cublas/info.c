#include "operator/implementation.h"

const Implementation cublas_implementation = {
    .name = "cublas",
    .summary = "cuBLAS",
    .device = DEVICE_GPU,
    .module = "cublas/cublas.so",
    .how_to_get = "this version of opspec does not have it yet",
};
