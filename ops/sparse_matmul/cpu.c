// Entries are taken in the order they are stored, so the result never varies.
#include "ops/backends/cpu/job.h"

// The conjugate transpose of a matrix.
static Values adjoint(Job *job, const Values *matrix) {
    int64_t rows = matrix->shape.sizes[0], columns = matrix->shape.sizes[1];
    Values result = cpu_zeros(job, matrix, (Shape){2, {columns, rows}});
    for (int64_t i = 0; i < rows * columns; i++) {
        const Cell *from = &matrix->cells[i * matrix->parts];
        Cell *to = &result.cells[(i % columns * rows + i / columns) * matrix->parts];
        to[0] = from[0];
        if (matrix->parts == 2)
            to[1].real = -from[1].real;
    }
    return result;
}

static const int32_t *row_of_each_entry(Job *job, const opspec_tensor *a) {
    const int32_t *stored = a->sparse->rows->data;
    if (a->sparse->format == OPSPEC_COO)
        return stored;
    int32_t *rows = ARENA_NEW(&job->arena, int32_t, a->sparse->values->count);
    for (int32_t row = 0; row < a->shape[0]; row++)
        for (int32_t entry = stored[row]; entry < stored[row + 1]; entry++)
            rows[entry] = row;
    return rows;
}

static void add_real_row(const Job *job, Cell *sum, double factor, const Cell *row, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum[i].real = cpu_mul_add(job, sum[i].real, factor, row[i].real);
}

static void add_complex_row(const Job *job, Cell *sum, double re, double im, const Cell *row,
                            int64_t count) {
    add_real_row(job, sum, re, row, count);
    for (int64_t i = 0; i < count; i += 2) {
        sum[i].real = cpu_mul_add(job, sum[i].real, -im, row[i + 1].real);
        sum[i + 1].real = cpu_mul_add(job, sum[i + 1].real, im, row[i].real);
    }
}

// a, or its adjoint, times `dense`.
static Values multiply(Job *job, const opspec_tensor *a, bool adjoint_a, const Values *dense) {
    Values entries = cpu_read_reals(job, a->sparse->values);
    const int32_t *rows = row_of_each_entry(job, a), *columns = a->sparse->columns->data;
    int64_t pitch = dense->shape.sizes[1] * dense->parts;
    Values product =
        cpu_zeros(job, dense, (Shape){2, {a->shape[adjoint_a], dense->shape.sizes[1]}});
    for (int64_t i = 0; i < a->sparse->values->count; i++) {
        Cell *sum = product.cells + (adjoint_a ? columns[i] : rows[i]) * pitch;
        const Cell *row = dense->cells + (adjoint_a ? rows[i] : columns[i]) * pitch;
        const Cell *entry = entries.cells + i * entries.parts;
        if (entries.parts == 1)
            add_real_row(job, sum, entry->real, row, pitch);
        else
            add_complex_row(job, sum, entry[0].real, adjoint_a ? -entry[1].real : entry[1].real,
                            row, pitch);
    }
    return product;
}

CPU_KERNEL(sparse_matmul, DTYPES_FLOAT | DTYPES_COMPLEX) {
    opspec_call *call = job->call;
    Values b = cpu_read_reals(job, call->in[1]);
    if (opspec_int(call, "adjoint_b"))
        b = adjoint(job, &b);
    Values y = multiply(job, call->in[0], opspec_int(call, "adjoint_a") != 0, &b);
    return cpu_write(job, y, call->out[0]);
}

CPU_KERNEL(sparse_matmul_backward, DTYPES_FLOAT | DTYPES_COMPLEX) {
    opspec_call *call = job->call;
    Values dy = cpu_read_reals(job, call->dy[0]);
    Values db = multiply(job, call->in[0], !opspec_int(call, "adjoint_a"), &dy);
    if (opspec_int(call, "adjoint_b"))
        db = adjoint(job, &db);
    return cpu_write(job, db, call->out[1]);
}
