#include "operator/implementation.h"
#include "ops/backends/cuda/operators.h"

static const OptionDecl options[] = {
    {{"kernel", ATTR_TEXT, "which kernel to use, where there are several"}},
    {{0}},
};

const Implementation cuda_emu_implementation = {
    .name = "cuda-emu",
    .summary = "the cuda kernels, run on the CPU",
    .operators = CUDA_OPERATORS,
    .device = DEVICE_GPU,
    .on_request = true,
    .emulated = true,
    .module = "cuda_emu/cuda_emu.so",
    .how_to_get = "install g++, and build again",
    .compiles = ".cu",
    .compiler = "cuda_emu/compile.sh",
    .options = options,
};
