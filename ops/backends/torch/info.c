#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"compile", ATTR_FLAG, "go through torch.compile"}},
    {{0}},
};

const Implementation torch_implementation = {
    .name = "torch",
    .summary = "PyTorch on the CPU",
    .on_request = true,
    .is_script = true,
    .module = "python/source/adapters/torch_cpu.py",
    .how_to_get = "the source folder that it was built from has moved",
    .options = options,
};
