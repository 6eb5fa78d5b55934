#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"kernel", ATTR_TEXT, "a part of the name of the algorithm to use, such as WINOGRAD"}},
    {{0}},
};

const Implementation cudnn_implementation = {
    .name = "cudnn",
    .summary = "cuDNN",
    .device = DEVICE_GPU,
    .module = "nvidia/cudnn.so",
    .how_to_get = "install the CUDA Toolkit and cuDNN 9.8 or later, and build again",
    .options = options,
};
