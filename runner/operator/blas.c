#include "operator/blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/process.h"

// As the CBLAS standard numbers them.
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };
enum { WITH_PTHREADS = 1 };

static void (*dgemm)(int order, int a_form, int b_form, int rows, int columns, int depth,
                     double alpha, const double *a, int a_stride, const double *b, int b_stride,
                     double beta, double *c, int c_stride);
static void (*sgemm)(int order, int a_form, int b_form, int rows, int columns, int depth,
                     float alpha, const float *a, int a_stride, const float *b, int b_stride,
                     float beta, float *c, int c_stride);

// Its own threads would start as it loads, and spin. Workers must not inherit that setting.
static void *open_library(void) {
    static const char threads[] = "OPENBLAS_NUM_THREADS";
    Arena arena = {0};
    const char *before = arena_string(&arena, getenv(threads));
    setenv(threads, "1", true);
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (before)
        setenv(threads, before, true);
    else
        unsetenv(threads);
    arena_free(&arena);
    return library;
}

static void load(void) {
    // It maps 128 MiB for each calling thread, and tries for ever if it cannot.
    void *library = is_capped(RLIMIT_AS) || is_capped(RLIMIT_DATA) ? NULL : open_library();
    if (!library)
        return;
    // Its other builds start threads regardless, or may not be called from several.
    int (*threading)(void);
    *(void **)&threading = dlsym(library, "openblas_get_parallel");
    if (!threading || threading() != WITH_PTHREADS)
        return;
    *(void **)&dgemm = dlsym(library, "cblas_dgemm");
    *(void **)&sgemm = dlsym(library, "cblas_sgemm");
}

static bool can_take(Matrix a, Matrix b) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return dgemm && sgemm && MAX(a.rows, b.columns) <= INT_MAX &&
           MAX(MAX(a.row_stride, a.column_stride), MAX(b.row_stride, b.column_stride)) <= INT_MAX;
}

static bool is_by_rows(Matrix m) {
    return m.column_stride == 1 && m.row_stride >= m.columns;
}

static int form_of(Matrix m) {
    return is_by_rows(m) ? AS_IT_IS : TRANSPOSED;
}

// The matrix, turned if need be so that its rows lie in memory.
static Matrix as_stored(Matrix m) {
    return is_by_rows(m) ? m : matrix_transposed(m);
}

// The matrix with its values as they are to be read.
VECTORIZED static Matrix spelt_out(Matrix given, Arena *arena) {
    if (!given.as_magnitudes && !given.as_squares)
        return given;
    Matrix m = as_stored(given);
    double *restrict values = arena_bulk(arena, (size_t)(m.rows * m.columns) * sizeof *values);
    for (int64_t i = 0; i < m.rows; i++) {
        for (int64_t j = 0; j < m.columns; j++) {
            double size = finite_magnitude(m.data[i * m.row_stride + j]);
            values[i * m.columns + j] = m.as_squares ? size * size : size;
        }
    }
    Matrix plain = matrix_dense(values, m.rows, m.columns);
    return is_by_rows(given) ? plain : matrix_transposed(plain);
}

bool blas_multiply(Matrix a, Matrix b, double *c) {
    if (!can_take(a, b))
        return false;
    Arena scratch = {0};
    a = spelt_out(a, &scratch);
    b = spelt_out(b, &scratch);
    dgemm(ROW_MAJOR, form_of(a), form_of(b), (int)a.rows, (int)b.columns, (int)a.columns, 1, a.data,
          (int)as_stored(a).row_stride, b.data, (int)as_stored(b).row_stride, 1, c, (int)b.columns);
    arena_free(&scratch);
    return true;
}

VECTORIZED static float *narrowed(Matrix m, Arena *arena) {
    float *values = arena_bulk(arena, (size_t)(m.rows * m.columns) * sizeof *values);
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t j = 0; j < m.columns; j++)
            values[i * m.columns + j] = (float)m.data[i * m.row_stride + j];
    return values;
}

VECTORIZED static void add_widened(const float *product, int64_t count, double *c) {
    for (int64_t i = 0; i < count; i++)
        c[i] += product[i];
}

bool blas_multiply_in_f32(Matrix a, Matrix b, double *c) {
    if (!can_take(a, b))
        return false;
    Arena scratch = {0};
    float *product = arena_bulk(&scratch, (size_t)(a.rows * b.columns) * sizeof *product);
    Matrix left = as_stored(a), right = as_stored(b);
    sgemm(ROW_MAJOR, form_of(a), form_of(b), (int)a.rows, (int)b.columns, (int)a.columns, 1,
          narrowed(left, &scratch), (int)left.columns, narrowed(right, &scratch),
          (int)right.columns, 0, product, (int)b.columns);
    add_widened(product, a.rows * b.columns, c);
    arena_free(&scratch);
    return true;
}
