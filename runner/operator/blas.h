// OpenBLAS's matrix product. It is loaded on first use, so that a run of small cases starts at once
// and a worker, which may load a user's own BLAS, never holds it.
#pragma once

#include "operator/gemm.h"

// c += a * b, on the calling thread. False, with nothing done, if the library cannot be used here
// or cannot take these matrices.
bool blas_multiply(Matrix a, Matrix b, double *c);

// The same, twice as fast, for plain matrices whose every partial sum f32 holds exactly.
bool blas_multiply_in_f32(Matrix a, Matrix b, double *c);
