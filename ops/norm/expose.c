// Data for the norms. A row far from zero exposes a variance taken in one pass, a row of small
// variance a misplaced epsilon, and a heavy last element a dropped tail.
#include "operator/rework.h"
#include "ops/norm/norm.h"
#include "tensor/fill.h"

typedef struct RowKind {
    double shift; // shift_of() scales it
    double spread;
    bool has_spike, is_farthest;
} RowKind;

static const RowKind row_kinds[] = {
    {0.0625, 1, true}, {0, 0x1p-8, false}, {1, 1, false, true}, {0, 1, false},
    {0, 4, true},      {0, 0x1p-8, true},  {-1, 1, false},      {0, 0.25, false},
};

static const RowKind *kind_of(int64_t row) {
    return &row_kinds[(uint64_t)row % LENGTH(row_kinds)];
}

// Gradients sum over rows, so there one row's wide bound would hide faults in all the others.
// One pass errs by the square of the shift, and the bound grows only with the shift itself. So one
// kind of row is as far out as leaves the type a few bits for the deviations.
static double shift_of(const Problem *problem, const RowKind *kind) {
    int precision = dtype_info(problem->in[NORM_X]->dtype)->precision;
    if (problem->backward)
        return kind->shift * 4;
    if (kind->is_farthest)
        return kind->shift * ldexp(1, MIN(precision - 3, 10));
    return kind->shift * (precision >= FLT_MANT_DIG ? 64 : 16);
}

static void rework_run(Tensor *x, int64_t first, int64_t count, double spread, double shift) {
    double values[TILE_SIZE];
    for (int64_t done = 0; done < count; done += TILE_SIZE) {
        int64_t size = MIN(count - done, TILE_SIZE);
        dtype_load(x->dtype, x->data, first + done, size, values);
        for (int64_t i = 0; i < size; i++)
            values[i] = values[i] * spread + shift;
        dtype_store(x->dtype, x->data, first + done, size, values);
    }
}

static void rework_rows(const Problem *problem, Tensor *x, uint64_t key, Part rows) {
    (void)key;
    Norm norm = norm_of(problem);
    RowGrid grid = norm.grid;
    if (grid.inner == 1)
        grid = (RowGrid){grid.outer, 1, 1, norm.length};
    double spike = lesser(sqrt((double)norm.length) / 2, 128);
    for (int64_t row = rows.first; row < rows.end; row++) {
        const RowKind *kind = kind_of(row);
        int64_t start = row_start(&grid, row), stride = grid.inner * grid.run;
        int64_t last = start + (grid.length - 1) * stride + grid.run - 1;
        if (kind->has_spike)
            tensor_set(x, last, tensor_get(x, last) / 4 + spike);
        for (int64_t i = 0; i < grid.length; i++)
            rework_run(x, start + i * stride, grid.run, kind->spread, shift_of(problem, kind));
    }
}

// Running statistics near the channel's own.
static void rework_statistics(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        const RowKind *kind = kind_of(i);
        double mean = shift_of(problem, kind) + kind->spread * tensor_get(tensor, i) / 2;
        double variance = kind->spread * kind->spread * (0.5 + fill_random_unit(key, (uint64_t)i));
        tensor_set(tensor, i, slot == NORM_MEAN ? mean : variance);
    }
}

void norm_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    if (slot >= NORM_MEAN)
        rework_statistics(problem, slot, key);
    else if (slot == NORM_X && tensor->dtype & DTYPES_FLOAT && tensor_count(tensor) > 0)
        rework_items(problem, tensor, key, tensor_count(tensor) / norm_of(problem).length,
                     rework_rows);
}
