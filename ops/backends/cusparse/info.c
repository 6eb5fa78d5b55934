#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"kernel", ATTR_TEXT, "a part of the name of the algorithm to use, such as CSR_ALG2"}},
    {{0}},
};

const Implementation cusparse_implementation = {
    .name = "cusparse",
    .summary = "cuSPARSE",
    .operators = "sparse_matmul",
    .device = DEVICE_GPU,
    .module = "nvidia/cusparse.so",
    .how_to_get = "install the CUDA Toolkit with cuSPARSE, and build again",
    .options = options,
};
