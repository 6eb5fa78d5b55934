#include "operator/implementation.h"
#include "ops/backends/torch/operators.h"

static const OptionDecl options[] = {
    {{"compile", ATTR_FLAG, "go through torch.compile"}},
    {{0}},
};

const Implementation torch_cuda_implementation = {
    .name = "torch-cuda",
    .summary = "PyTorch on a GPU",
    .operators = TORCH_OPERATORS,
    .device = DEVICE_GPU,
    .on_request = true,
    .is_script = true,
    .module = "python/source/adapters/torch_cuda.py",
    .how_to_get = "the source folder that it was built from has moved",
    .options = options,
};
