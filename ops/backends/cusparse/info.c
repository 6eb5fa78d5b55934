#include "operator/implementation.h"

const Implementation cusparse_implementation = {
    .name = "cusparse",
    .summary = "cuSPARSE",
    .device = DEVICE_GPU,
    .module = "cusparse/cusparse.so",
    .how_to_get = "this version of opspec does not have it yet",
};
