#include "operator/gemm.h"

#include "base/pages.h"
#include "operator/arrays.h"
#include "operator/blas.h"

// The products, in one call, from which OpenBLAS repays its loading; and the most depth a call.
enum { FEWEST_FOR_BLAS = 1 << 20, BLAS_DEPTH = 640 };

// A patch of c fills the registers, a panel of b the first cache, and a block of a the second.
enum { PATCH_ROWS = 4, PATCH_COLUMNS = 2 * LANES, DEPTH = 128, BLOCK_ROWS = 256 };

// Copies `width` rows of `m`, from (`row`, `column`) on, column by column. Rows past the last are
// 0.
static inline void pack(Matrix m, int64_t row, int64_t column, int64_t depth, int width,
                        double *restrict to) {
    int64_t rows = MIN(m.rows - row, width);
    const double *from = m.data + row * m.row_stride + column * m.column_stride;
    for (int64_t k = 0; k < depth; k++)
        for (int i = 0; i < width; i++)
            to[k * width + i] = i < rows ? from[i * m.row_stride + k * m.column_stride] : 0;
    for (int64_t i = 0; m.as_magnitudes && i < depth * width; i++)
        to[i] = finite_magnitude(to[i]);
    for (int64_t i = 0; m.as_squares && i < depth * width; i++)
        to[i] = finite_magnitude(to[i]) * finite_magnitude(to[i]);
}

static inline void multiply_patch(const double *a, const double *b, int64_t depth,
                                  double patch[PATCH_ROWS][PATCH_COLUMNS]) {
    Lanes left[PATCH_ROWS] = {{0}}, right[PATCH_ROWS] = {{0}};
    for (int64_t k = 0; k < depth; k++) {
        const Lanes *row = (const Lanes *)&b[k * PATCH_COLUMNS];
        for (int i = 0; i < PATCH_ROWS; i++) {
            left[i] += a[k * PATCH_ROWS + i] * row[0];
            right[i] += a[k * PATCH_ROWS + i] * row[1];
        }
    }
    for (int i = 0; i < PATCH_ROWS; i++) {
        *(Lanes *)&patch[i][0] = left[i];
        *(Lanes *)&patch[i][LANES] = right[i];
    }
}

// Adds what the block of `a` at (`row`, `k`) gives to its rows of `c`.
VECTORIZED static void multiply_block(Matrix a, Matrix b, int64_t row, int64_t k, double *c) {
    _Alignas(CACHE_LINE) double block[BLOCK_ROWS * DEPTH], panel[DEPTH * PATCH_COLUMNS];
    int64_t rows = MIN(a.rows - row, BLOCK_ROWS), depth = MIN(a.columns - k, DEPTH);
    for (int64_t i = 0; i < rows; i += PATCH_ROWS)
        pack(a, row + i, k, depth, PATCH_ROWS, &block[i * depth]);
    for (int64_t j = 0; j < b.columns; j += PATCH_COLUMNS) {
        pack(matrix_transposed(b), j, k, depth, PATCH_COLUMNS, panel);
        int64_t columns = MIN(b.columns - j, PATCH_COLUMNS);
        for (int64_t i = 0; i < rows; i += PATCH_ROWS) {
            double patch[PATCH_ROWS][PATCH_COLUMNS];
            multiply_patch(&block[i * depth], panel, depth, patch);
            for (int64_t r = 0; r < MIN(rows - i, PATCH_ROWS); r++)
                for (int64_t s = 0; s < columns; s++)
                    c[(row + i + r) * b.columns + j + s] += patch[r][s];
        }
    }
}

static void add_by_blocks(Reference *reference, Matrix a, Matrix b, double *c) {
    for (int64_t row = 0; row < a.rows; row += BLOCK_ROWS) {
        for (int64_t k = 0; k < a.columns; k += DEPTH) {
            if (reference_expired(reference, MIN(a.rows, BLOCK_ROWS) * b.columns))
                return;
            multiply_block(a, b, row, k, c);
        }
    }
}

static void add_with(bool (*multiply)(Matrix, Matrix, double *), Reference *reference, Matrix a,
                     Matrix b, double *c) {
    if ((double)a.rows * (double)a.columns * (double)b.columns < FEWEST_FOR_BLAS) {
        add_by_blocks(reference, a, b, c);
        return;
    }
    int64_t calls = DIVIDE_UP(a.columns, BLAS_DEPTH), depth = DIVIDE_UP(a.columns, calls);
    for (int64_t k = 0; k < a.columns && !reference_expired(reference, a.rows * b.columns);
         k += depth) {
        Matrix right = matrix_rows(b, k, MIN(a.columns - k, depth));
        Matrix left = matrix_transposed(matrix_rows(matrix_transposed(a), k, right.rows));
        if (!multiply(left, right, c))
            add_by_blocks(reference, left, right, c);
    }
}

void gemm_add(Reference *reference, Matrix a, Matrix b, double *c) {
    add_with(blas_multiply, reference, a, b, c);
}

void gemm_add_exact_in_f32(Reference *reference, Matrix a, Matrix b, double *c) {
    add_with(blas_multiply_in_f32, reference, a, b, c);
}
