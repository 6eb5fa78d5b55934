#include "operator/implementation.h"
#include "ops/backends/torch/operators.h"

static const OptionDecl options[] = {
    {{"compile", ATTR_FLAG, "go through torch.compile"}},
    {{0}},
};

const Implementation torch_implementation = {
    .name = "torch",
    .summary = "PyTorch on the CPU",
    .operators = TORCH_OPERATORS,
    .on_request = true,
    .is_script = true,
    .module = "python/source/adapters/torch_cpu.py",
    .how_to_get = "the source folder that it was built from has moved",
    .options = options,
};
