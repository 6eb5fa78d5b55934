#include "operator/implementation.h"

const Implementation cpu_implementation = {
    .name = "cpu",
    .summary = "opspec's own plain kernels",
    .operators = "allclose concat identity relu resize sparse_matmul spatial_transformer sum",
    .bytes_a_scalar = sizeof(double),
    .module = "cpu/cpu.so",
    .how_to_get = "build opspec again",
};
