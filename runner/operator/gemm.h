// The one dense matrix product in f64.
#pragma once

#include "operator/reference.h"

typedef struct Matrix {
    const double *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride; // one of them is 1
    bool as_magnitudes;                // read abs(x), and 0 where x is not finite
    bool as_squares;                   // read the squares of those
} Matrix;

static inline Matrix matrix_dense(const double *data, int64_t rows, int64_t columns) {
    return (Matrix){data, rows, columns, columns, 1};
}

static inline Matrix matrix_transposed(Matrix m) {
    return (Matrix){m.data,       m.columns,       m.rows,      m.column_stride,
                    m.row_stride, m.as_magnitudes, m.as_squares};
}

static inline Matrix matrix_rows(Matrix m, int64_t first, int64_t count) {
    m.data += first * m.row_stride;
    m.rows = count;
    return m;
}

// c += a * b, where c is row-major without gaps. It stops early at the deadline.
void gemm_add(Reference *reference, Matrix a, Matrix b, double *c);

// The same for data whose every partial sum f32 can hold, as on a probe.
void gemm_add_exact_in_f32(Reference *reference, Matrix a, Matrix b, double *c);
