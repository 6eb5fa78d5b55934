#include "operator/implementation.h"

const Implementation cudnn_implementation = {
    .name = "cudnn",
    .summary = "cuDNN",
    .device = DEVICE_GPU,
    .module = "cudnn/cudnn.so",
    .how_to_get = "this version of opspec does not have it yet",
};
