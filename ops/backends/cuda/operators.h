// What cuda and cuda-emu have.
#pragma once

#define CUDA_OPERATORS "allclose concat identity relu resize sparse_matmul spatial_transformer sum"
