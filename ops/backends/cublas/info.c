#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"kernel", ATTR_TEXT, "a part of the name of the call to make, such as TF32"}},
    {{0}},
};

const Implementation cublas_implementation = {
    .name = "cublas",
    .summary = "cuBLAS",
    .operators = "gemm matmul scaled_matmul",
    .device = DEVICE_GPU,
    .module = "nvidia/cublas.so",
    .how_to_get = "install the CUDA Toolkit with cuBLAS, and build again",
    .options = options,
};
