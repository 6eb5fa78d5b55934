#include "operator/blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

// As the CBLAS standard numbers them.
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

static void (*dgemm)(int order, int a_form, int b_form, int rows, int columns, int depth,
                     double alpha, const double *a, int a_stride, const double *b, int b_stride,
                     double beta, double *c, int c_stride);

// Its own threads would start as it loads, and spin. Workers must not inherit that setting.
static void load(void) {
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
    if (library)
        *(void **)&dgemm = dlsym(library, "cblas_dgemm");
}

typedef struct Form {
    int kind;
    int64_t stride;
} Form;

static Form form_of(Matrix m) {
    if (m.column_stride == 1 && m.row_stride >= m.columns)
        return (Form){AS_IT_IS, m.row_stride};
    return (Form){TRANSPOSED, m.column_stride};
}

bool blas_multiply(Matrix a, Matrix b, double *c) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    Form left = form_of(a), right = form_of(b);
    if (!dgemm || MAX(MAX(a.rows, b.columns), MAX(left.stride, right.stride)) > INT_MAX)
        return false;
    dgemm(ROW_MAJOR, left.kind, right.kind, (int)a.rows, (int)b.columns, (int)a.columns, 1, a.data,
          (int)left.stride, b.data, (int)right.stride, 1, c, (int)b.columns);
    return true;
}
