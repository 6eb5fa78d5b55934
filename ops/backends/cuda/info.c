#include "operator/implementation.h"
#include "ops/backends/cuda/operators.h"

static const OptionDecl options[] = {
    {{"kernel", ATTR_TEXT, "which kernel to use, where there are several"}},
    {{0}},
};

const Implementation cuda_implementation = {
    .name = "cuda",
    .summary = "opspec's own CUDA kernels",
    .operators = CUDA_OPERATORS,
    .device = DEVICE_GPU,
    .module = "cuda/cuda.so",
    .how_to_get = "install the CUDA Toolkit, put nvcc on PATH, and build again",
    .compiles = ".cu",
    .compiler = "cuda/compile.sh",
    .options = options,
};
